"""What the plots share: their colours, users' text and the fonts for it, and their files."""

from collections.abc import Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text

from topicgrove.data.text import counted, printable
from topicgrove.errors import InputError, warn
from topicgrove.explorer.frame import cut
from topicgrove.storage.atomic import atomic_write, check_output
from topicgrove.storage.paths import StrPath, resolved

INK, FAINT, ACCENT = "#222222", "#aaaaaa", "#1f6f50"
AS_TEXT: dict[str, Any] = {"parse_math": False}  # A dollar in a user's tag is a dollar.
MOST_PANELS = 24

Size = tuple[float, float] | None  # A figure's width and height, in inches.


def panels(
    n: int, across: int, usual: tuple[float, float], ax: Any, size: Size, **shared: Any
) -> tuple[Figure, list[Any]]:
    """Return a figure with `n` axes: the caller's `ax`, or a new grid of the `usual` size."""
    if ax is None:
        figure = Figure(checked_size(size) or usual, layout="constrained")
        grid = figure.subplots(-(-n // across), across, squeeze=False, **shared).ravel().tolist()
        for spare in grid[n:]:
            spare.remove()
        return figure, grid[:n]
    given = np.ravel(ax).tolist()
    if len(given) < n or not all(isinstance(each, Axes) for each in given):
        raise InputError(
            f"This plot needs {counted(n, 'panel')}. Give so many of Matplotlib's axes as `ax`, "
            "or fewer topics as `ids`."
        )
    return given[0].figure.figure, given[:n]


def canvas(usual: tuple[float, float], ax: Any, size: Size) -> tuple[Figure, Any]:
    """Return a figure with one bare axes, for a diagram."""
    if ax is None:
        ax = Figure(checked_size(size) or usual).add_axes((0, 0, 1, 1))
    figure, [axes] = panels(1, 1, usual, ax, size)
    axes.set_axis_off()
    return figure, axes


def checked_size(size: Any) -> Size:
    if size is None:
        return None
    if not (
        np.shape(size) == (2,) and all(isinstance(x, Real) and 0 < float(x) <= 200 for x in size)
    ):
        raise InputError(f"`size` is {size!r:.60}. Give a width and a height in inches.")
    return size[0], size[1]


def chosen_ids(ids: Sequence[int] | None, known: Sequence[int]) -> list[int]:
    """Return the topics to draw: those asked for, or else the first of the `known`."""
    if ids is not None and not (np.ndim(ids) == 1 and len(ids) and all(id in known for id in ids)):
        raise InputError(f"`ids` is {ids!r:.60}. Give a list of the ids of these topics.")
    if len(chosen := list(known if ids is None else ids)) > MOST_PANELS:
        warn(f"The plot shows {MOST_PANELS} of {len(chosen):,} topics.")
    return chosen[:MOST_PANELS]


def short(text: str, width: int) -> str:
    return cut(printable(text), width)


def finished(figure: Figure, own: Sequence[Any] | None = None) -> Figure:
    """Every plot ends with this. In a caller's figure, only our `own` axes are touched."""
    for axes in own or figure.axes:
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
