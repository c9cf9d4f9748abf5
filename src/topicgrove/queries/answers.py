"""`annotate`, `classify` and `search`, as the estimators and the commands call them.

`estimators/items.py` describes the arguments.
"""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.answers import Annotation, Classification, Hit
from topicgrove.data.collection import Collection
from topicgrove.data.join import real_paths
from topicgrove.errors import InputError, did_you_mean
from topicgrove.features.concepts.zero_shot import find_siglip2
from topicgrove.models import checks
from topicgrove.queries import suggest
from topicgrove.queries.candidates import (
    CONCEPTS,
    Candidates,
    Names,
    given_candidates,
    usual_candidates,
)
from topicgrove.queries.facets import ANY, Facets, Filter
from topicgrove.queries.index import Index
from topicgrove.queries.place_tags import people_tags, unsupported_places
from topicgrove.queries.search import Scores, Searcher
from topicgrove.queries.shortlist import shortlist
from topicgrove.readers.videos.files import is_video
from topicgrove.storage.tables import Results

_MOST = 10**9


def annotate(
    index: Index,
    X: Any = None,
    *,
    mode: str | None = None,
    top: int = 5,
    min_score: float = 0.0,
    only_tags: Names | None = None,
    skip_tags: Names | None = None,
    ignore: Names = (),
    blend: bool = True,
    candidates: Names | os.PathLike[str] | None = None,
    people: bool = False,
) -> Results[Annotation]:
    top = checks.whole("top", top, 1, _MOST)
    min_score = checks.number("min_score", min_score, 0, 1)
    words = _candidates(index, mode, candidates).filtered(index.items, only_tags, skip_tags)
    items = _evidence(index, X, ignore, blend or words.scorer is not None)
    if candidates is None and words.mode is not None:
        unnamed = () if people or only_tags is not None else people_tags(index.items)
        words = replace(
            words,
            learned={word: at for word, at in words.learned.items() if word not in unnamed},
            barred=unsupported_places(
                index.items, index.items if X is None else items, words.mode, only_tags is not None
            ),
        )
    return Results(suggest.annotate(index.predictor, items, words, top, min_score, blend))


def classify(index: Index, X: Any, ignore: Names, blend: bool) -> Results[Classification]:
    suggest.check_labels(index.predictor)
    return Results(suggest.classify(index.predictor, _evidence(index, X, ignore, blend), blend))


def search(
    index: Index,
    query: str | None,
    like: Any,
    within: Any,
    top: int,
    collapse: bool,
    blend: bool,
    wanted: Filter = ANY,
    among: NDArray[np.bool_] | bool = True,
) -> Results[Hit]:
    top = checks.whole("top", top, 1, _MOST)
    if not isinstance(query, str | None):
        raise InputError(f"The query is {query!r:.60}. Give words, as one string.")
    words = (query or "").strip()
    if not words and like is None:
        cure = "" if wanted == ANY else " `items` takes the filters alone."
        raise InputError(f"There is nothing to search for. Give words, --like, or both.{cure}")
    is_chosen = (index.facets if within is None else Facets(index.searcher(within).items)).chosen(
        wanted
    ) & among
    if within is None and not index.is_plain and not index.flat:
        is_chosen &= index.outline.shown[index.outline.leaves]
    is_large = within is None and index.is_large

    def scored(searcher: Searcher) -> tuple[Scores, int | None]:
        factors, own_row = [searcher.by_words(words, blend and not is_large)] if words else [], None
        if like is not None:
            example, own_row = _example(index, like, searcher)
            factors.append(searcher.by_example(example))
        return np.prod(factors, axis=0), own_row

    if is_large:
        rows = shortlist(index, words, is_chosen, top, lambda each: scored(each)[0])
        searcher, is_chosen = Searcher(index.predictor, index.items.take(rows)), is_chosen[rows]
    else:
        searcher = index.searcher(within)
    scores, own_row = scored(searcher)
    hits = searcher.best(np.where(is_chosen, scores, np.nan), top, collapse, own_row)
    return Results(hits, ("id", "score", "duplicates"))


def _example(index: Index, like: Any, searcher: Searcher) -> tuple[Collection, int | None]:
    """Return one item in the fitted modes, and its row if it is among those that are searched."""
    if isinstance(like, Collection) and len(like) == 1:
        return index.featurise(like), None
    if not isinstance(like, str | os.PathLike):
        raise InputError(f"`like` is {like!r:.60}. Give an id, a file, or one item.")
    name, fitted_rows = os.fspath(like), index.rows
    if name in searcher.rows:
        return searcher.items.take([searcher.rows[name]]), searcher.rows[name]
    if name in fitted_rows:
        return index.items.take([fitted_rows[name]]), None
    path = os.path.expanduser(name)  # noqa: PTH111 (pathlib's raises for an unknown user)
    if not os.path.isfile(path):  # noqa: PTH113 (pathlib's raises for an overlong name)
        near = did_you_mean(name, searcher.items.ids[:20_000])
        raise InputError(f"--like {name} is neither an item's id nor a file.{near}")
    real, searched = real_paths(), searcher.items
    for row, picture_path in enumerate(searched.pictures or ()):
        if picture_path and real(searched.root / picture_path) == real(Path(path)):
            return searched.take([row]), row
    if is_video(name):
        raise InputError(f"--like {name} is a video. Give a shot's id, or a picture.")
    if not index.items.picture_modes:
        raise InputError(
            f"--like {name} is a file, but the model was fitted without reading pictures. "
            "Give an item's id instead."
        )
    picture = Collection(
        (name,), {}, (path,), source="--like", options=index.items.options, strict=True
    )
    return index.featurise(picture), None


def _evidence(index: Index, X: Any, ignore: Names, blend: bool) -> Collection:
    names = [ignore] if isinstance(ignore, str) else list(ignore)
    for name in names:
        checks.mode_name("--ignore", name, list(index.items.modes))
    return index.featurise(X).without(names if blend else [*names, *index.model.unread_modes])


def _candidates(
    index: Index, mode: str | None, given: Names | os.PathLike[str] | None
) -> Candidates:
    """Return the words that `annotate` chooses among."""
    items, modes = index.items, index.items.token_modes
    has_tags = any(each.kind == "tags" for each in modes.values())
    by_pictures = (mode == CONCEPTS and mode not in modes) or (mode is None and not has_tags)
    is_wordless = given is not None and mode is None and not items.word_modes
    is_zero_shot = is_wordless or (by_pictures and find_siglip2(items))
    name = None if is_zero_shot else index.model.word_mode(mode)
    if given is not None:
        return given_candidates(items, name, given)
    return usual_candidates(index.predictor, name, is_asked=mode is not None)
