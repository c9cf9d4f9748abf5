"""Choose the modes of a fit: its vocabularies, codebooks and vectors."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.data.modes import Mode, TokenMode, VectorMode, map_words
from topicgrove.data.options import FittedTexts, ReadOptions
from topicgrove.data.own_tags import keeping_tags
from topicgrove.data.shots import HISTOGRAM
from topicgrove.data.text import counted, listed
from topicgrove.errors import InputError, warn
from topicgrove.features import patches
from topicgrove.features.featurizer import Featurizer
from topicgrove.features.stop_words import named_language
from topicgrove.features.tokens import FittedMode, is_numbered
from topicgrove.features.vectors import FittedVectors, encoded_modes
from topicgrove.features.visual import describers, learn_visual_modes
from topicgrove.features.vocabulary import Choice, ModeVocabulary, build_vocabulary, has_long_texts
from topicgrove.readers.counts.modes import CountMode

_ENCODER_NOTE = (
    "Few of these pictures have tags, so SIFT will group them by colour and texture. To group, "
    "name and search them by subject, fit with --features siglip2."
)
_PASSAGES_NOTE = (
    "Most of these texts are long, so each probably has many subjects, and a sentence encoder "
    "reads only its beginning. --passages cuts them into paragraphs."
)


def fit_features(
    collection: Collection, *, seed: int, n_jobs: int
) -> tuple[Featurizer, Collection]:
    """Choose vocabularies, learn codebooks and run encoders. Returns the collection under them too.

    A collection that already has visual modes keeps them, and its pictures are not read.
    """
    options = collection.options
    wanted = describers(options.pictures)
    modes: dict[str, Mode] = {}
    emptied: dict[str, str] = {}
    vocabularies: dict[str, ModeVocabulary] = {}
    for name, mode in collection.modes.items():
        if isinstance(mode, VectorMode):
            if mode.present.any():
                modes[name] = mode
            else:
                emptied[name] = "no item has it"
            continue
        built = build_vocabulary(name, mode, options)
        counts = map_words(built.mode, built.choice.kept)
        if counts.nnz:
            modes[name] = TokenMode(counts, built.choice.kept, mode.kind, mode.codebook)
            vocabularies[name] = built
            _advise(name, mode, built, options)
        else:
            emptied[name] = _why_empty(mode, built.choice)

    options = options.updated(name_in=_naming_mode(collection, vocabularies))
    for name, encoded in encoded_modes(collection, n_jobs=n_jobs).items():
        if encoded is None:
            emptied[name] = "no picture could be read"
        else:
            modes[name] = encoded

    is_featurised = any(mode.kind == "visual" for mode in collection.modes.values())
    if wanted and not is_featurised and any(collection.pictures or ()):
        if clash := next((name for name in wanted if name in collection.modes), None):
            raise InputError(
                f"{collection.source} has a mode called {clash!r}, which is also the name of the "
                f"pictures' visual words. Rename its column, or leave {clash} out of --features."
            )
        if "sift" in wanted and _are_mostly_undescribed(replace(collection, modes=modes)):
            progress.note(_ENCODER_NOTE)
        visual = learn_visual_modes(collection, seed=seed, n_jobs=n_jobs)
        emptied |= {name: "no picture could be read" for name in wanted if name not in visual}
        modes |= visual

    reasons = "; ".join(f"{name!r}: {reason}" for name, reason in emptied.items())
    if not modes:
        raise InputError(
            f"{collection.source} leaves nothing to fit"
            + (f" ({reasons})" if reasons else "")
            + ". Give items with pictures, tags or text; `topicgrove inspect` shows what was read."
        )
    if emptied:
        warn(f"{collection.source}: modes with nothing in them are left out ({reasons}).")

    fitted = {
        name: _fitted(mode, collection.token_modes.get(name), vocabularies.get(name))
        for name, mode in modes.items()
    }
    grid = options.pictures.grid or patches.DEFAULT_GRID
    scale = options.pictures.scale or patches.DEFAULT_SCALE
    items = replace(
        collection, modes=modes, options=replace(options, texts=_fitted_texts(vocabularies))
    )
    _warn_of_separate_modes(items)
    return Featurizer(fitted, grid, scale), keeping_tags(items, collection)


def _advise(name: str, mode: TokenMode, built: ModeVocabulary, options: ReadOptions) -> None:
    if lines := built.boilerplate:
        progress.note(
            f"Three or more texts repeat each of {counted(len(lines), 'line')}, such as "
            f"{lines[0]!r:.70}, so those are left out. --stop-words none keeps them."
        )
    if (choice := built.choice).common and options.vocabulary.max_df is None:
        progress.note(
            f"Nearly all items have these words of {name!r}, so they are left out: "
            f"{listed(choice.common, 12)}. --max-df 1.0 keeps them."
        )
    if mode.kind == "text" and not options.vocabulary.passages and has_long_texts(mode):
        progress.note(_PASSAGES_NOTE)


def _naming_mode(items: Collection, vocabularies: Mapping[str, ModeVocabulary]) -> str | None:
    """Return the mode that --name-in stands for, by its name or its language."""
    if (wanted := items.options.vocabulary.name_in) is None or wanted in vocabularies:
        return wanted
    names = [name for name in items.word_modes if name in vocabularies]
    for name in names:
        if wanted.lower() in (name.lower(), vocabularies[name].language or named_language(name)):
            return name
    raise InputError(
        f"--name-in is {wanted!r}, but {items.source} has no words in a language or a mode of "
        f"that name. Give one of its modes of words: {listed(names) or 'it has none'}."
    )


def _are_mostly_undescribed(items: Collection) -> bool:
    """Whether under half of the items have words or vectors. A shot's colours do not count."""
    return 2 * int(items.without([HISTOGRAM]).informed.sum()) < len(items)


def _fitted_texts(vocabularies: Mapping[str, ModeVocabulary]) -> FittedTexts:
    """Return what the fit chose for each mode of text, for queries and refits."""
    pairs = vocabularies.items()
    return FittedTexts(
        languages=tuple((name, each.language) for name, each in pairs if each.language),
        segmenters=tuple((name, each.segmenter) for name, each in pairs if each.segmenter),
        learned_phrases=tuple((name, phrase) for name, each in pairs for phrase in each.phrases),
        common_words=tuple((name, word) for name, each in pairs for word in each.choice.common),
    )


def _fitted(
    mode: Mode, given: TokenMode | None, built: ModeVocabulary | None
) -> FittedMode | FittedVectors:
    """Return what a fit remembers of a mode. `given` is the mode before its words were chosen."""
    if isinstance(mode, VectorMode):
        return FittedVectors(mode.vectors.shape[1], mode.encoder, mode.regions, mode.revision)
    segmenter, phrases = (built.segmenter, built.phrases) if built else (None, ())
    width = len(given.vocabulary) if given is not None and is_numbered(given) else None
    fitted = FittedMode(mode.kind, mode.vocabulary, mode.codebook, width, segmenter, phrases)
    if built:
        fitted = replace(fitted, lemmas=built.lemmas, boilerplate=built.boilerplate)
    if not isinstance(given, CountMode):
        return fitted
    moved = width is None and given.words_by_id != mode.vocabulary
    return replace(fitted, words_by_id=given.words_by_id if moved else (), first_id=given.first_id)


def _why_empty(mode: TokenMode, choice: Choice) -> str:
    if not mode.counts.nnz:
        return "no item has it"
    return f"every word was dropped as {' or '.join(choice.dropped)}"


def _warn_of_separate_modes(collection: Collection) -> None:
    """Warn where no chain of shared items leads from one mode to another.

    Modes learn of each other only in the items that have both.
    """
    present = np.array([mode.present for mode in collection.modes.values()])
    meetings = np.array([present[:, has].any(axis=1) for has in present])
    n_groups, group_of = connected_components(meetings, directed=False)
    if n_groups > 1:
        names = np.array(list(collection.modes), object)
        first, others = names[group_of == 0].tolist(), names[group_of != 0].tolist()
        warn(
            f"{collection.source}: the modes {listed(first)} and {listed(others)} never meet in "
            "any item, so their items get separate topics whatever they are about. Give every "
            "item a vector with --embedding (for languages, from a multilingual text encoder), "
            "or add items that have both."
        )
