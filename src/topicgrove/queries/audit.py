"""List what may be wrong with the fitted items, and say how their splits differ."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtri

from topicgrove.data.answers import field_names
from topicgrove.data.collection import SEPARATOR, Collection
from topicgrove.data.findings import Finding, Shift
from topicgrove.data.text import counted, listed, printable
from topicgrove.errors import InputError
from topicgrove.numerics.blas import one_thread
from topicgrove.numerics.nearest import nearest_points
from topicgrove.queries.duplicates.groups import Found
from topicgrove.queries.index import Index
from topicgrove.queries.label_errors import judge_labels
from topicgrove.queries.space import Space, by_modes
from topicgrove.storage.tables import Results

Splits = Sequence[str | None]

LIKELY = 0.5
_LEAST_SCORE, _LEAST_LABEL_SCORE = 0.1, 0.02
_FEWEST_OF_CLASS, _FEWEST_PEERS = 4, 20
_NEIGHBOURS, _REFERENCE_ITEMS, _OUTLYING = 20, 10_000, 3.0  # The last is in standard deviations.
_BLURRY, _DARK = 0.5, 0.25  # Of a fingerprint's sharpness and brightness.
_LEAK_SCORES = (1.0, 0.95, 0.7)  # By the kind of duplicate.
_SHOWN = 3
_TITLES = {
    "label": "wrong labels",
    "outlier": "outliers",
    "leak": "leaks between splits",
    "blurry": "blurry pictures",
    "dark": "dark pictures",
}


class Audit(Results[Finding]):
    """The findings, the worst of each issue first. Printing it gives a summary.

    Attributes
    ----------
    shifts : Results of Shift
        The topics whose shares differ between two splits, the largest difference first.
    """

    shifts: Results[Shift]
    _n_items: int
    _notes: dict[str, str]  # By issue: why it was not checked.
    _least_z: float
    _unread: list[str]

    def __str__(self) -> str:
        lines = [f"{counted(self._n_items, 'item')}"]
        for issue, title in _TITLES.items():
            found = [each for each in self if each.issue == issue]
            likely = [each for each in found if each.score >= LIKELY]
            more = f", and {len(found) - len(likely):,} less likely" * (len(found) > len(likely))
            lines.append(f"{title}: {self._notes.get(issue, f'{len(likely):,}{more}')}")
            lines += [f"    {each.id}{describe(each)}" for each in likely[:_SHOWN]]
        if self._unread:
            lines.append(f"not checked, since nothing of them could be read: {len(self._unread):,}")
            lines += [f"    {id}" for id in self._unread[:_SHOWN]]
        if self.shifts:
            clear = [each for each in self.shifts if abs(each.z) >= self._least_z]
            lines.append(f"topics that differ between splits beyond chance: {len(clear):,}")
            lines += [f"    {describe_shift(each)}" for each in clear[:_SHOWN]]
        return "\n".join(map(printable, lines))


def describe(finding: Finding) -> str:
    if finding.suggested is not None:
        return f" is labelled {finding.label}, but looks like {finding.suggested}"
    return "" if finding.duplicate is None else f" repeats {finding.duplicate}"


def describe_shift(shift: Shift) -> str:
    return (
        f"#{shift.topic} {shift.name}: {shift.share:.1%} of {shift.split}, "
        f"{shift.reference_share:.1%} of {shift.reference}"
    )


def audit(index: Index, split: str | None) -> Audit:
    items, notes, splits = index.items, {}, _splits(index, split)
    with one_thread():
        judged = (
            [_wrong_labels(own, index.predictor.space) for _, own in index.parts(mixed=True)]
            if items.labels
            else []
        )
    if all(each is None for each in judged):
        notes["label"] = f"not checked, since no two labels have {_FEWEST_OF_CLASS} items each"
    parts: list[list[Finding]] = [[each for own in judged for each in own or ()], [], [], [], []]
    sizes, has_pictures, unread = Counter(splits or ()), False, []
    for rows, own in index.parts():
        found = index.predictor.duplicates.find(own, opens_all=True)
        is_seen, prints = found.pictures.is_seen, found.pictures.prints
        with one_thread():
            parts[1] += _findings(
                own, "outlier", _outlier_scores(own, index.predictor.space, found)
            )
        if splits is not None:
            parts[2] += _leaks(own.ids, found, [splits[row] for row in rows.tolist()], sizes)
        parts[3] += _findings(
            own, "blurry", is_seen * expit((_BLURRY - prints["sharpness"]) / 0.03)
        )
        parts[4] += _findings(own, "dark", is_seen * expit((_DARK - prints["brightness"]) / 0.03))
        unread += [own.ids[row] for row in np.flatnonzero(~own.informed).tolist()]
        has_pictures |= bool(is_seen.any())
    if splits is None:
        notes["leak"] = "not checked, since the items have no column of splits (--split COL)"
    if not has_pictures:
        notes |= dict.fromkeys(["blurry", "dark"], "not checked, since no picture can be read")
    worst_first = (each for part in parts for each in sorted(part, key=lambda each: -each.score))
    result = Audit(worst_first, field_names(Finding))
    shifts = sorted(_shifts(index, splits or ()), key=lambda shift: -abs(shift.z))
    result.shifts = Results(shifts, field_names(Shift))
    result._n_items, result._notes = len(items), notes
    result._unread = unread
    result._least_z = float(ndtri(1 - 0.025 / max(len(shifts), 1)))  # Bonferroni's correction.
    return result


def _splits(index: Index, name: str | None) -> Splits | None:
    columns = index.items.columns
    found = [each for each in columns if each.casefold() == str(name or "split").casefold()]
    if name is not None and not found:
        raise InputError(
            f"--split is {name!r:.60}, and the model has no such column of groups. "
            f"It has {listed(list(columns)) or 'none'}."
        )
    return columns[found[0]] if found and len(set(columns[found[0]]) - {None}) > 1 else None


def _findings(items: Collection, issue: str, scores: NDArray[np.floating]) -> list[Finding]:
    rows = np.flatnonzero(scores >= _LEAST_SCORE).tolist()
    return [Finding(items.ids[row], issue, round(float(scores[row]), 6)) for row in rows]


def _wrong_labels(items: Collection, space: Space) -> list[Finding] | None:
    """Only the items that have one label, and one that enough others share, are judged."""
    pairs = zip(items.labels or (), items.informed, strict=False)
    labels = [
        label if is_informed and SEPARATOR not in (label or "") else None
        for label, is_informed in pairs
    ]
    names = sorted(n for n, size in Counter(labels).items() if n and size >= _FEWEST_OF_CLASS)
    if len(names) < 2:
        return None
    numbers = {name: number for number, name in enumerate(names)}
    rows = [row for row, label in enumerate(labels) if label in numbers]
    classes = np.array([numbers[labels[row] or ""] for row in rows])
    points = space.points(items, list(items.modes))
    scores, predicted = judge_labels(points[rows], classes)
    return [
        Finding(
            items.ids[rows[at]],
            "label",
            round(float(scores[at]), 6),
            names[predicted[at]],
            names[classes[at]],
        )
        for at in np.flatnonzero((scores >= _LEAST_LABEL_SCORE) & (predicted != classes))
    ]


def _outlier_scores(whole: Collection, space: Space, found: Found) -> NDArray[np.float64]:
    """Compare each item's mean cosine with its nearest others to that of the items that have the
    same modes. Pictures and vectors are judged without their words, and duplicates count once."""
    items, groups = whole, found.groups().numbers
    if any(not mode.readable for mode in items.modes.values()):
        items = items.without([name for name, mode in items.modes.items() if mode.readable])
    scores = np.zeros(len(items))
    for modes, rows in by_modes(items):
        _, firsts, group_of = np.unique(groups[rows], return_index=True, return_inverse=True)
        if not modes or len(firsts) < _FEWEST_PEERS:
            continue
        points = space.points(whole, modes)[rows[firsts]]
        known = np.random.default_rng(0).permutation(len(points))[:_REFERENCE_ITEMS]
        k = int(np.clip(len(known) // 50, 3, _NEIGHBOURS))
        cosines = np.sort(nearest_points(points, points[known], k + 1)[1], axis=1)
        is_known = np.isin(np.arange(len(points)), known)  # Such an item is its own nearest.
        closeness = np.where(is_known[:, None], cosines[:, :-1], cosines[:, 1:]).mean(axis=1)
        # Cosines crowd toward 1, and their logs spread evenly.
        logs = np.log(closeness.clip(0.01))
        low, middle = np.quantile(logs, [0.16, 0.5])
        deviations = (middle - logs) / max(middle - low, 0.05)
        scores[rows] = expit(2 * (deviations - _OUTLYING))[group_of]
    return scores


def _leaks(
    ids: Sequence[str], found: Found, splits: Splits, sizes: Counter[str | None]
) -> Iterator[Finding]:
    """Yield the items that have a duplicate in a larger split, by the closest kind of duplicate."""
    seen = set()
    for kind, score in enumerate(_LEAK_SCORES):
        groups, members = found.groups(kind).numbers, defaultdict(list)
        for row in np.unique(found.links.pairs).tolist():
            if splits[row] is not None:
                members[groups[row]].append(row)
        for rows in members.values():
            twin = max(rows, key=lambda row: (sizes[splits[row]], splits[row]))
            for row in rows:
                if splits[row] != splits[twin] and row not in seen:
                    seen.add(row)
                    yield Finding(ids[row], "leak", score, duplicate=ids[twin])


def _shifts(index: Index, splits: Splits) -> Iterator[Shift]:
    """Compare each split with the largest, by a test of two proportions for each topic."""
    names = [name for name, _ in Counter(filter(None, splits)).most_common()]
    masks = [np.array([each == name for each in splits]) for name in names]
    sizes, topics = [index.taxonomy.sizes(mask) for mask in masks], index.plain_topics
    for name, mask, own in list(zip(names, masks, sizes, strict=True))[1:]:
        n, m = int(mask.sum()), int(masks[0].sum())
        pooled = (own + sizes[0]) / (n + m)
        errors = np.sqrt(pooled * (1 - pooled) * (1 / n + 1 / m))
        for topic in topics:
            is_alone = topic.parent is not None and topics[topic.parent].size == topic.size
            if errors[topic.id] and not is_alone:
                share, usual = float(own[topic.id] / n), float(sizes[0][topic.id] / m)
                z = round(float((share - usual) / errors[topic.id]), 2)
                yield Shift(
                    topic.id, topic.name, name, round(share, 4), names[0], round(usual, 4), z
                )
