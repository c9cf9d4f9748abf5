"""Decide how bytes are text: Unicode, else Windows-1252 where that reads well, else ask."""

import codecs
import re
from collections.abc import Callable, Iterable
from itertools import chain

from charset_normalizer import from_bytes

from topicgrove.errors import InputError, warn

UNDECODED = re.compile("[\udc80-\udcff]")  # What "surrogateescape" makes of a bad byte.
RESAVE = "or save the file as UTF-8 text (in a spreadsheet, as “CSV UTF-8”)."

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
]
_NO_TEXT = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined", "charmap")
_OTHERS = ["cp1250", "cp1251", "cp932", "gb18030", "big5", "cp949", "euc_jp", "koi8_r"]
_OTHERS += ["cp1253", "cp1255", "cp1256", "cp874", "mac_roman"]
_SAMPLE = 50_000  # Characters.
# What other encodings look like when they are read as Windows-1252.
_FOREIGN = re.compile(
    r"[^\0-\x7f\xa0…–—“”‘’«»•·]{3,}|(?<!\w)[À-ÿ][^\0-\x7f\xa0…’”»](?!\w)|[\ufffdƒˆ˜‰¤¨¬¯¸]"
    r"|(?<=[a-z])[À-ÖØ-ÞŠŒŽŸ]|(?<=[A-Za-z])[¡-¬±-³¶¹¼-¿‚„†‡‹›](?=[A-Za-z])"
)
# The letters beyond ASCII of the languages that each code page is used for.
_ALPHABETS = {
    "cp1252": "àâæçéèêëîïôœùûüÿ äöüßé áéíñóúüºª áàâãçéêíóôõúüºª àèéìíòóùú àçéèíïòóúü åæøé åäöéšž "
    "áðéíóúýþæöø äöõüšž áéèëíïóöúü",
    "cp1250": "áčďéěíňóřšťúůýž áäčďéíĺľňóôŕšťúýž ąćęłńóśźż áéíóöőúüű čćđšž ăâîşţ",
    "cp1254": "âçğıîöşûü",
    "cp1257": "ąčęėįšųūž āčēģīķļņšūž",
}


def named_encoding(name: str) -> str:
    """Python's name for what --encoding says."""
    try:
        known = codecs.lookup(name).name
        if known not in _NO_TEXT and "".encode(known) is not None:
            return known.removesuffix("-sig")
    except (LookupError, TypeError, ValueError):
        pass
    raise InputError(
        f"--encoding is {name!r:.60}. Give a name such as utf-8, utf-16, cp1252 or shift_jis."
    )


def detect_encoding(chunks: Iterable[bytes], name: str, doubt: Callable[[str], None] = warn) -> str:
    """Of the text that these pieces make up. `doubt` is told if another may be the true one."""
    rest = iter(chunks)
    head = next(rest, b"")
    if unicode := next((e for mark, e in _MARKS if head.startswith(mark)), None) or _wide(head):
        return unicode
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    sound = broken = lines = first = 0
    sample = ""
    for chunk in chain([head], rest, [b""]):
        text = decoder.decode(chunk, final=not chunk)
        if not text.isascii():
            bad = len(text) - len(text.encode(errors="ignore").decode())
            sound += len(text) - len(text.encode("ascii", "ignore")) - bad
            broken += bad
            if bad and len(sample) < _SAMPLE and (match := UNDECODED.search(text)):
                first = first or lines + text.count("\n", 0, match.start()) + 1
                sample += "".join(filter(UNDECODED.search, text.splitlines(keepends=True)))
        lines += text.count("\n")
    if not broken:
        return "utf-8"
    data = sample[:_SAMPLE].encode(errors="surrogateescape")
    western = data.decode("cp1252", "replace")
    foreign = sum(map(len, _FOREIGN.findall(western)))
    is_western = "\ufffd" not in western and 5 * foreign <= sum(byte > 127 for byte in data)
    fitting = [page for page in _ALPHABETS if _is_one_language(data, page)]
    if is_western and 50 * sound < broken:
        if fitting and "cp1252" not in fitting:
            words = (
                w for w in data.split() if w.decode("cp1252") != w.decode(fitting[0], "replace")
            )
            if word := next(words, None):
                doubt(
                    f"{name} is read as Windows-1252, with {word.decode('cp1252')!r:.40}. If that "
                    f"should be {word.decode(fitting[0], 'replace')!r:.40}, give --encoding "
                    f"{fitting[0]}; if not, --encoding cp1252."
                )
        return "windows-1252"
    if is_western or sound >= broken:
        raise InputError(
            f"{name}, line {first}: this line is not UTF-8, but others are. Mend it, or give "
            "--encoding latin-1 to read every byte as one character."
        )
    guesses = (match.encoding for match in from_bytes(data, cp_isolation=_OTHERS))
    likely = list(dict.fromkeys([*fitting, *guesses]))[:3]
    raise InputError(
        f"{name}, line {first}: this is not UTF-8 text, and does not read as Windows-1252. Give "
        f"--encoding (perhaps {' or '.join(likely or ['latin-1'])}), {RESAVE}"
    )


def _is_one_language(data: bytes, page: str) -> bool:
    """Whether nearly all letters beyond ASCII belong to one alphabet, in this code page."""
    letters = [c for c in data.decode(page, "replace").lower() if not c.isascii() and c.isalpha()]
    counts = (sum(map(letters.count, alphabet)) for alphabet in _ALPHABETS[page].split())
    return max(counts) >= 0.97 * len(letters) > 0


def _wide(head: bytes) -> str | None:
    """UTF-16 or UTF-32 without a mark: spaces, digits and line ends leave zeros on one side."""
    a, b, c, d = (head[at:4096:4].count(0) for at in range(4))
    quarter = min(len(head), 4096) // 4
    if quarter < 1 or a + b + c + d < max(2, quarter / 25):
        return None
    if (a == quarter and b > quarter / 2) != (d == quarter and c > quarter / 2):
        return "utf-32-le" if d == quarter else "utf-32-be"
    if 2 * min(a + c, b + d) < max(a + c, b + d):
        return "utf-16-be" if a + c > b + d else "utf-16-le"
    return None
