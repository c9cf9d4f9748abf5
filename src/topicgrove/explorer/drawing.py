"""What the plots share: their colours, users' text and the fonts for it, and their files."""

from pathlib import Path
from typing import Any

from matplotlib import rcParams
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text

from topicgrove.data.text import printable
from topicgrove.errors import InputError, warn
from topicgrove.explorer.frame import cut
from topicgrove.storage.atomic import StrPath, atomic_write, check_output, resolved

INK, FAINT, ACCENT = "#222222", "#aaaaaa", "#1f6f50"
AS_TEXT: dict[str, Any] = {"parse_math": False}  # A dollar in a user's tag is a dollar.
MOST_PANELS = 24


def short(text: str, width: int) -> str:
    return cut(printable(text), width)


def finished(figure: Figure) -> Figure:
    """Every plot ends with this."""
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    _add_fallback_fonts(figure)
    return figure


def check_figure_path(path: StrPath) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (".png", ".pdf", ".svg"):
        raise InputError(f"Cannot write a plot to {path}. End its name in .png, .pdf or .svg.")
    check_output(path)
    if suffix == ".png" and _is_another_picture(resolved(path)):
        raise InputError(f"Cannot write {path}: it is a picture, and no plot. Give another name.")
    return suffix[1:]


def _is_another_picture(path: Path) -> bool:
    """Whether a file is there that Matplotlib did not write, which signs its own at their start."""
    if not path.exists():
        return False
    with path.open("rb") as file:
        return bool(start := file.read(256)) and b"Matplotlib" not in start


def save_figure(figure: Figure, path: StrPath) -> None:
    kind = check_figure_path(path)
    with atomic_write(path) as file:
        figure.savefig(file, format=kind, dpi=150)


def _add_fallback_fonts(figure: Figure) -> None:
    """Find installed fonts for the letters that Matplotlib's own lacks, such as Chinese ones."""
    texts = figure.findobj(Text)
    families = list(rcParams["font.family"])
    lacking = {letter for text in texts for letter in text.get_text()} - {"\n"}
    for family in families:
        lacking = _lacking(lacking, findfont(FontProperties(family=[family])))
    if not lacking:
        return
    for font in sorted(fontManager.ttflist, key=lambda font: ("Sans" not in font.name, font.name)):
        # Last Resort has a box for every letter.
        if lacking and not font.name.replace(" ", "").lstrip(".").startswith("LastResort"):
            before, lacking = lacking, _lacking(lacking, font.fname)
            families += [font.name] * (lacking != before)
    for text in texts:
        text.set_fontfamily(families)
    if lacking:
        warn(
            f"No font that Matplotlib knows has {min(lacking)!r}, so the plot shows boxes. Install "
            "one, such as a Noto font, and delete the fontlist file in Matplotlib's cache folder."
        )


def _lacking(letters: set[str], path: str) -> set[str]:
    try:
        font = get_font(path)
    except (OSError, RuntimeError):  # Removed since Matplotlib listed it, or unreadable.
        return letters
    return {letter for letter in letters if not font.get_char_index(ord(letter))}
