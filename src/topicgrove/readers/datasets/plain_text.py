"""A folder with one document a file, and a file with one document a line."""

from collections.abc import Collection
from pathlib import Path

from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.datasets.folders import PAPERWORK, TABLE_SUFFIXES
from topicgrove.readers.datasets.small_texts import SmallTexts
from topicgrove.readers.files.folder_names import labels_and_splits
from topicgrove.readers.files.folders import walk
from topicgrove.readers.files.lines import file_encoding, first_lines, text_lines, unpacked_name
from topicgrove.readers.files.paths import split_in
from topicgrove.readers.table import DEFAULTS, USUAL, Hints, Table, filled
from topicgrove.readers.tables.delimited import read_delimited

_SUFFIXES = (".txt", ".text", ".md")
_TELLING = USUAL - {"label", *DEFAULTS["time"]}  # "time, money" may well be a document.
_HEADER_LINES = 10


def is_text_folder(path: Path) -> bool:
    return path.is_dir() and bool(_documents(walk(path)[0]))


def read_text_folder(folder: Path, hints: Hints) -> Table:
    """Read a document a file. Its id is its path, and its folders give its split and label."""
    files, skipped = walk(folder) if folder.is_dir() else ([], {})
    if not (names := _documents(files)):
        cure = "For one document a line, give --format lines."
        raise InputError(f"{folder} is not a folder with .txt or .md files. {cure}")
    small = SmallTexts(folder, hints)
    texts = [small.decode(small.read(folder / name, name), name) for name in names]
    details, faults = small.finish()
    if others := sorted(set(files) - set(names)):
        skipped["files that are no documents"] = others
        tables = [name for name in others if unpacked_name(Path(name)).endswith(TABLE_SUFFIXES)]
        if tables or len(others) > len(names):
            warn(
                f"{folder} is read as a folder of texts, without {listed(tables or others, 3)}. "
                "To read such a file, give it as the source."
            )
    labels, splits = labels_and_splits(_with_plain_splits(names))
    strays = [name for name, label in zip(names, labels, strict=True) if label is None]
    if 0 < 2 * len(strays) < len(names):
        warn(
            f"{folder}: most texts lie in a label's folder, but not {listed(strays, 3)}. If that "
            "is no document, move it away, or keep the others with --where label=NAME."
        )
    columns = {**filled({"id": names, "label": labels, "split": splits}), "text": texts}
    return Table.of(folder, folder, columns, details=details, skipped={**skipped, **faults})


def _documents(files: list[str]) -> list[str]:
    """Choose the documents. Files without a suffix count if all are so, as in 20 Newsgroups."""
    files = [name for name in files if not PAPERWORK.fullmatch(name)]
    named = [name for name in files if unpacked_name(Path(name)).endswith(_SUFFIXES)]
    return named or ([] if any("." in name.rpartition("/")[2] for name in files) else files)


def _with_plain_splits(paths: list[str]) -> list[str]:
    """`news-train/x` becomes `train/x`, if all the top folders are named so."""
    parts = [path.partition("/") for path in paths]
    splits = {top: split_in(top) for top in {top for top, slash, _ in parts if slash}}
    if len(set(splits.values())) < 2 or not all(splits.values()):
        return paths
    return [f"{splits.get(top, top)}{slash}{rest}" for top, slash, rest in parts]


def is_line_file(path: Path) -> bool:
    return not path.is_dir() and unpacked_name(path).endswith((".txt", ".text"))


def is_text_table(path: Path) -> bool:
    """Return whether a .txt file is a table with a usual header, as Excel's "Unicode text" is."""
    kinds = ("\t", USUAL), (",;|", _TELLING)
    return is_line_file(path) and any(_has_header(path, *kind) for kind in kinds)


def read_lines(path: Path, hints: Hints) -> Table:
    """Read a document a line. A blank line is an empty item, so that rows match lines."""
    named = {name.strip().lower() for name in hints.columns} - {"text"}
    if named and _has_header(path, "\t,;|", named):
        return read_delimited(path, hints)
    encoding = file_encoding(path, hints.encoding)
    texts = list(text_lines(path, encoding))
    sample = [text for text in texts[:1000] if not text.isspace()]
    if 2 * sum("|||" in text for text in sample) > len(sample):
        raise InputError(
            f"{path} looks like bitext: most lines hold |||, so two languages would be mixed in "
            "one mode. Give it to `topicgrove align` (in Python, `read_bitext`), or save the sides "
            "as two columns of a TSV file and name each with --text."
        )
    lines, details = range(1, len(texts) + 1), {"encoding": encoding}
    return Table.of(path, path.parent, {"text": texts}, lines=lines, unit="line", details=details)


def _has_header(path: Path, delimiters: str, names: Collection[str]) -> bool:
    """Return whether an early line has short cells, one of `names` among them, and most later lines
    have its delimiter."""
    lines = first_lines(path, 1 << 16)
    for at, line in enumerate(lines[:_HEADER_LINES]):
        for mark in delimiters:
            cells = [cell.strip().strip('"').strip().lower() for cell in line.split(mark)]
            below = lines[at + 1 : at + 50]
            if (
                len(cells) > 1
                and any(cell in names for cell in cells)
                and all(len(cell.split()) <= 4 for cell in cells)
                and 2 * sum(row.count(mark) >= len(cells) - 1 for row in below) >= len(below)
            ):
                return True
    return False
