"""How a source is read and turned into modes. A model keeps these for later sources."""

from dataclasses import dataclass

SEGMENTERS = ("characters", "jieba", "sudachi")


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `topicgrove.read` that outlive one source. None means "choose for me"."""

    # Columns
    image: str | None = None
    video: str | None = None  # "" reads none.
    tags: tuple[str, ...] | None = None
    text: tuple[str, ...] | None = None
    id: str | None = None
    label: str | None = None
    time: str | None = None
    language: str | None = None
    tag_separator: str | None = None
    separators: tuple[tuple[str, str], ...] = ()  # (column, separator), as `read` found them.
    # Pictures
    features: tuple[str, ...] | None = None
    grid: int | None = None
    scale: int | None = None
    codebook_size: int | None = None
    # Vocabulary
    min_df: int | float | None = None
    max_df: int | float | None = None
    stop_words: tuple[str, ...] | None = None
    pretokenized: bool = False
    phrases: bool = False
    # What a fit settled for its modes of text, as (mode, value)
    languages: tuple[tuple[str, str], ...] = ()
    segmenters: tuple[tuple[str, str], ...] = ()
    learned_phrases: tuple[tuple[str, str], ...] = ()  # A pair for each phrase.
    common_words: tuple[tuple[str, str], ...] = ()  # Those that --max-df dropped.

    @property
    def picture_features(self) -> tuple[str, ...]:
        return ("sift", "color") if self.features is None else self.features
