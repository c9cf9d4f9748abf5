"""What a guide's headings match: words of the items' modes, and pictures."""

import re
from collections.abc import Set
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import logit

from topicgrove.data.collection import Collection
from topicgrove.data.guide import Guide, Heading, full_name
from topicgrove.data.modes import TokenMode
from topicgrove.data.own_tags import all_tags
from topicgrove.errors import warn
from topicgrove.features.concepts.vocabulary import load_concepts
from topicgrove.features.concepts.zero_shot import Grid, Siglip2, concept_directions, find_zero_shot
from topicgrove.features.queries import query_words, singular
from topicgrove.numerics.projection import Points

OWN_WORD = 2

_AND = re.compile(r"\s+(?:and|&|/|\+)\s+|\s*,\s*", re.IGNORECASE)
_CLAIM_MARGIN = 0.07  # How far a heading's cosine may lie below that of the picture's best concept.
_SLOPE = 28  # Log odds for a unit of cosine.
_STANDARD_LENIENCE = 1.5  # Log odds. A whole topic stands out less than one tag does.
_LISTED = 12


def phrases(heading: Heading) -> list[str]:
    """Return a heading's seeds, its name, and the parts of a name such as "sun and sand"."""
    if heading.exact:
        return list(heading.seeds)
    name = heading.name.replace("_", " ")
    return [text for text in dict.fromkeys([*heading.seeds, name, *_AND.split(name)]) if text]


def tag_modes(items: Collection) -> dict[str, TokenMode]:
    """Return the modes of tags, with their rare tags. Any mode called "tags" is one."""
    return {name: mode for name, mode in items.token_modes.items() if name == "tags"} | all_tags(
        items
    )


def seed_words(guide: Guide, name: str, mode: TokenMode, items: Collection) -> csr_array:
    """Return headings × the mode's words: OWN_WORD at each seed word, and 1 at its hyponyms.

    A word also stands for its singular or plural. Among tags, a concept stands for its hyponyms, so
    that "animals" finds "tiger". A phrase of several words counts where it is one word of the mode.
    In a text its single words count too, but those of a name only if the heading has no seeds.
    """
    forms: dict[str, list[int]] = {}
    for column, word in enumerate(mode.vocabulary):
        forms.setdefault(singular(word), []).append(column)
    is_tags = name in tag_modes(items)
    concepts, cells = load_concepts(), dict[tuple[int, int], int]()
    known = [(found, form) for form in forms if (found := concepts.positions.get(form)) is not None]
    for at, heading in enumerate(guide):
        wanted, below = set(), set[str]()
        for phrase in phrases(heading):
            words, unknown = query_words(phrase, name, mode, items.options)
            is_divisible = not is_tags and (phrase in heading.seeds or not heading.seeds)
            wanted.add(singular(phrase))
            if not heading.exact and (is_divisible or (len(words), len(unknown)) == (1, 0)):
                wanted.update(map(singular, words))
            concept = concepts.find(phrase.lower())
            if is_tags and concept is not None and not heading.exact:
                below.update(form for found, form in known if concepts.is_a[found, concept])
        for value, chosen in [(1, below), (OWN_WORD, wanted)]:
            cells |= {(at, column): value for form in chosen for column in forms.get(form, ())}
    rows, columns = np.array(list(cells), np.int32).reshape(-1, 2).T
    return csr_array(
        (np.array([*cells.values()], np.int32), (rows, columns)), (len(guide), len(mode.vocabulary))
    )


class PictureScores(NamedTuple):
    """The grids are items × headings, with zeros for an item that has no picture."""

    present: NDArray[np.bool_]
    cosines: Grid  # They rank the headings for one picture.
    log_odds: Grid  # That the picture shows the heading at all.


def picture_scores(guide: Guide, items: Collection) -> PictureScores | None:
    """Score the pictures against the headings, if an encoder reads text."""
    if all(heading.exact for heading in guide) or not (model := find_zero_shot(items, False)):
        return None
    mode, texts = items.vector_modes[model.mode], [phrases(heading) for heading in guide]
    flat, starts = [t for each in texts for t in each], np.cumsum([0, *map(len, texts)])[:-1]
    if isinstance(model, Siglip2):
        cosines, odds = _by_concepts(mode.vectors, model.directions(flat), flat, starts)
    else:
        chances = np.maximum.reduceat(model.scorer(flat)(mode.vectors), starts, axis=1)
        odds = logit(chances.clip(1e-6, 1 - 1e-6)) + _STANDARD_LENIENCE
        cosines = odds / _SLOPE
    return PictureScores(
        mode.present, cosines * mode.present[:, None], odds * mode.present[:, None]
    )


def _by_concepts(
    pictures: Points, directions: Points, texts: list[str], starts: np.ndarray
) -> tuple[Grid, Grid]:
    """A broad word has a low cosine with any one picture, so its best hyponym speaks for it too."""
    concepts, shown = load_concepts(), pictures @ concept_directions().T
    own = pictures @ directions.T
    narrow = own.copy()
    for column, text in enumerate(texts):
        if (concept := concepts.find(text.lower())) is not None:
            narrow[:, column] = shown[:, concepts.is_a[:, concept]].max(axis=1)
    own, narrow = (np.maximum.reduceat(grid, starts, axis=1) for grid in (own, narrow))
    rivals = shown.max(axis=1, keepdims=True)
    return np.mean([own, narrow], axis=0), _SLOPE * (
        np.maximum(own, narrow) - rivals + _CLAIM_MARGIN
    )


def warn_of_unsupported(guide: Guide, headings: Set[int], items: Collection) -> None:
    """Name these headings, which got no topic. Their subheadings go without saying."""
    lost = [
        repr(full_name(guide, at)) for at in sorted(headings) if guide[at].parent not in headings
    ]
    if not lost:
        return
    more = f" and {len(lost) - _LISTED:,} more" if len(lost) > _LISTED else ""
    cure = "No items match them, or those suit other headings better."
    if not (guide[0].exact or items.word_modes or find_zero_shot(items, False)):
        cure = "The items have no words. With --features siglip2, headings are matched to pictures."
    elif not guide[0].exact:
        cure += " Seed words may help, as in `name: word, word`."
    warn(
        f"{items.source} does not support these headings, which get no topic: "
        f"{', '.join(lost[:_LISTED])}{more}. {cure}"
    )
