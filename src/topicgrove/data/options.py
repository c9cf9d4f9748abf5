"""How a source is read and turned into modes. A model keeps these for later sources."""

from dataclasses import dataclass, replace
from typing import Any, Self

SEGMENTERS = ("characters", "jieba", "sudachi")
USUAL_WORDS = 120  # Of a passage. Even one that is half as long again fits MiniLM's 256 tokens.

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Columns:
    """The column that plays each role, and how cells of tags are split."""

    image: str | None = None
    video: str | None = None  # "" reads none.
    tags: tuple[str, ...] | None = None
    text: tuple[str, ...] | None = None
    id: str | None = None
    label: str | None = None
    time: str | None = None
    language: str | None = None
    tag_separator: str | None = None
    separators: Pairs = ()  # (column, separator), as `read` found them.


@dataclass(frozen=True)
class PictureOptions:
    """The settings that turn pictures into modes."""

    features: tuple[str, ...] | None = None
    grid: int | None = None
    scale: int | None = None
    codebook_size: int | None = None

    @property
    def chosen_features(self) -> tuple[str, ...]:
        return ("sift", "color") if self.features is None else self.features


@dataclass(frozen=True)
class VocabularyOptions:
    """The settings that decide which words a mode has and keeps."""

    min_df: int | float | None = None
    max_df: int | float | None = None
    stop_words: tuple[str, ...] | None = None
    pretokenized: bool = False
    phrases: bool = False
    lemmas: bool = False
    passages: int = 0  # Their length in words, if texts are cut.
    name_in: str | None = None  # The mode whose words name the topics.


@dataclass(frozen=True)
class FittedTexts:
    """The choices that a fit made for its modes of text, as pairs of a mode and a value."""

    languages: Pairs = ()
    segmenters: Pairs = ()
    learned_phrases: Pairs = ()  # A pair for each phrase.
    common_words: Pairs = ()  # Those that --max-df dropped.


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `topicgrove.read` that outlive one source. None means "choose for me"."""

    columns: Columns = Columns()
    pictures: PictureOptions = PictureOptions()
    vocabulary: VocabularyOptions = VocabularyOptions()
    texts: FittedTexts = FittedTexts()

    def flat(self) -> dict[str, Any]:
        """Return the fields of all parts in one dict, which is the form that a file stores."""
        return {key: value for part in vars(self).values() for key, value in vars(part).items()}

    def updated(self, **changes: Any) -> Self:
        """Return a copy in which each named field is changed, whichever part holds it."""
        owners = {key: name for name, part in vars(self).items() for key in vars(part)}
        parts = dict(vars(self))
        for key, value in changes.items():
            parts[owners[key]] = replace(parts[owners[key]], **{key: value})
        return type(self)(**parts)
