"""List the fitted items for a curator."""

import numpy as np

from topicgrove.data.answers import field_names
from topicgrove.data.curation import ItemReport, ShotReport
from topicgrove.data.options import USUAL_WORDS
from topicgrove.data.own_tags import tag_lists
from topicgrove.data.shots import shot_fields
from topicgrove.errors import InputError
from topicgrove.models import checks
from topicgrove.queries import curation
from topicgrove.queries.facets import ANY, Filter
from topicgrove.queries.index import Index
from topicgrove.queries.placement import also_in
from topicgrove.queries.quotes import quotes
from topicgrove.storage.tables import Results


def list_items(
    index: Index,
    topic: int | None,
    sort: str | None,
    also: bool = False,
    wanted: Filter = ANY,
    top: int | None = None,
) -> Results[ItemReport]:
    """Return every fitted item in order or, of one topic, the most typical first.

    With `also`, the items that have a large share of the topic follow its own, the largest first.
    Only with a topic or a `top` are long texts searched for a passage; otherwise they give their
    beginning.
    """
    if also and (topic is None or index.flat):
        raise InputError("`also` (--also) adds to one topic of a tree. Give the topic too.")
    if sort is not None:
        checks.one_of("sort", sort, ["fit", "agreement"])
    taxonomy, typicality = index.taxonomy, index.typicality()
    rows = unsorted = np.arange(len(index.items))
    if topic is not None:
        rows = taxonomy.rows(topic := index.checked_topic(topic)).astype(np.intp)
        if index.flat:
            unsorted = -(index.proportions[rows, topic] * index.informed[rows])
        else:
            unsorted = -typicality[rows, taxonomy.levels[topic]]
    if also:
        others = np.setdiff1d(np.flatnonzero(index.informed), rows)
        shares = also_in(index, others)[:, [topic]].toarray()[:, 0] if len(others) else others
        rows = np.append(rows, others[shares > 0])
        unsorted = np.append(np.nan_to_num(unsorted, nan=1.5), 3 - shares[shares > 0])
    is_chosen = index.facets.chosen(wanted)[rows]
    rows, unsorted = rows[is_chosen], unsorted[is_chosen]
    if top is not None:
        top = checks.whole("top", top, 1, 10**9)
        if sort != "agreement":  # The others need not be read.
            first = np.argsort(typicality[rows, -1] if sort else unsorted, kind="stable")[:top]
            rows, unsorted = rows[first], unsorted[first]
    if not len(rows):
        return Results((), ["id", "topic", *field_names(ItemReport)[1:]])
    items = index.items.take(rows)
    agreement = curation.agreement(index.predictor, items, index.model.caption_mode)
    if sort == "agreement" and np.isnan(agreement).all():
        raise InputError(
            "None of these items has both words and a picture or vector, so there is no "
            "agreement to sort by. Use --sort fit."
        )
    fit, paths = typicality[rows, -1], taxonomy.paths[rows].tolist()
    tags, absent = tag_lists(items), [None] * len(rows)
    places, events = index.facets.places, index.facets.events.names

    def report(at: int, text: str | None) -> ItemReport:
        item = ItemReport(
            items.ids[at],
            tuple(dict.fromkeys(paths[at])),
            taxonomy.names[paths[at][-1]],
            _score(fit[at]),
            _score(agreement[at]),
            tags[at],
            *((column or absent)[at] for column in (items.pictures, items.labels, items.times)),
            place=places[rows[at]],
            event=events[rows[at]],
            share=_score(index.proportions[rows[at], topic])
            if index.flat and topic is not None
            else None,
            text=text,
        )
        return ShotReport(**vars(item), **shot_fields(items.shots, at)) if items.shots else item

    key = {None: unsorted, "fit": fit, "agreement": agreement}[sort]
    order = np.argsort(key, kind="stable")[:top].tolist()
    texts = [(items.snippets or absent)[at] for at in order]
    if items.texts and (topic is not None or top):
        topics = (paths[at][-1] if topic is None else topic for at in order)
        texts = quotes(
            index, rows[order].tolist(), topics, 2 * USUAL_WORDS if items.documents else USUAL_WORDS
        )
    return Results(map(report, order, texts))


def _score(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 4)
