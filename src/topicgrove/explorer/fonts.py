"""Find installed fonts for the letters that Matplotlib's own lacks, such as Chinese ones."""

from matplotlib import rcParams
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text

from topicgrove.errors import warn


def add_fallback_fonts(figure: Figure) -> None:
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
