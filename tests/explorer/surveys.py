"""A small survey, written out, so that the page's tests know what it has to show."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode
from topicgrove.data.relations import LayeredTopic, Moment, RelatedTopic
from topicgrove.data.report import ReportData
from topicgrove.data.topics import Topic, TopicList, TopicTree

SCRIPT, IMAGE, HASH, FORMULA = "</script>", '"><img src=x>', "a #1.jpg", "=1+1"

# Ids are neither positions nor in order of size.
NAMES = {0: "all items", 7: "animals", 3: "coast", 11: "tiger", 12: "bear", 20: f"sea {SCRIPT}"}
PATHS = {11: (0, 7, 11), 12: (0, 7, 12), 20: (0, 3, 20)}

# File, tags, leaf, fit, agreement.
ROWS = [
    ("tiger-1.jpg", ["tiger", "grass"], 11, 0.7, 0.9),
    ("tiger-2.jpg", ["tiger"], 11, 0.9, 0.8),
    ("untagged.jpg", [], 11, 0.6, np.nan),
    ("mistagged.jpg", ["sea"], 11, 0.8, 0.01),
    ("bear.jpg", ["bear", "Café"], 12, 0.5, 0.7),
    ("stray.jpg", ["bear"], 12, 0.1, 0.6),
    (HASH, [SCRIPT, IMAGE, "<!--", "sea"], 20, 0.9, 0.5),
    (FORMULA, [FORMULA], 20, -0.2, 0.4),
]


def tag_mode(rows, kind="tags") -> TokenMode:
    vocabulary = {word: at for at, word in enumerate(sorted({w for row in rows for w in row}))}
    indices = [at for row in rows for at in sorted(vocabulary[word] for word in row)]
    starts = np.cumsum([0, *map(len, rows)])
    counts = csr_array(
        (np.ones(len(indices), np.int32), indices, starts), (len(rows), len(vocabulary))
    )
    return TokenMode(counts, tuple(vocabulary), kind)


def draw_pictures(folder: Path, size=(60, 40)) -> None:
    random = np.random.default_rng(0)
    for name, *_ in ROWS:
        pixels = random.integers(0, 240, (*size[::-1], 3), np.uint8)
        Image.fromarray(pixels).save(folder / name, "JPEG")


def small_survey(folder: Path, *, copies: int = 1, stands_for: int = 1, **fields) -> ReportData:
    """The rows, `copies` times over, as a sample of `stands_for` times as many items."""
    files, tags, leaves, fits, agreements = zip(*ROWS * copies, strict=True)
    paths = np.array([PATHS[leaf] for leaf in leaves], np.int32)
    places = {
        topic: (path[level - 1] if level else None, level)
        for path in PATHS.values()
        for level, topic in enumerate(path)
    }
    tree = TopicTree(
        (
            Topic(topic, *places[topic], size * stands_for, name, {}, size / len(paths))
            for topic, name in NAMES.items()
            for size in [int((paths == topic).sum())]
        ),
        named=[20],  # It is an only child.
    )
    ids = tuple(name if row < len(ROWS) else f"{row}/{name}" for row, name in enumerate(files))
    fields = {
        "ids": ids,
        "modes": {"tags": tag_mode(tags)},
        "pictures": files,
        "labels": tuple("wild" if leaf != 20 else IMAGE for leaf in leaves),
        "source": "zoo $style.csv",
        **fields,
    }
    return ReportData(
        model="tree",
        topics=tree,
        words={11: {"tags": [("tiger", 0.5), ("grass", 0.25)]}, 20: {"tags": [(IMAGE, 0.5)]}},
        label_shares={0: [("wild", 0.75), (IMAGE, 0.25)], 11: [("wild", 1.0)]},
        items=Collection(root=folder, **fields),
        paths=paths,
        typicality=np.repeat(np.array(fits, np.float32)[:, None], 3, axis=1),
        agreement=np.array(agreements, np.float32),
        suggestions=[[] if row else [("tiger", 0.8)] for row in tags],
        similar=[[(row + 1) % len(ids)] for row in range(len(ids))],
    )


HOSTILE, SPELLED = "<b>&$x^$\x07\uffff語😀", "<b>&$x^$\\u0007\\uffff語😀"


def listed_topics():
    names = ["kernel, margin", "bayes, prior", HOSTILE, "alone"]
    return [vars(Topic(id, None, 0, 2, name, {}, 0.25)) for id, name in enumerate(names)]


def related_topics(*, dynamic=True) -> TopicList:
    """Topic 0 rises and changes its words. The epochs are uneven, and each has other links."""

    def links(id, edges):
        return [(a + b - id, value) for a, b, value in edges if id in (a, b)]

    def trend(id):
        shares = [0.1, 0.2, 0.4] if id == 0 else [0.3, 0.25, 0.2]
        words = [[("net", 0.2)], [("net", 0.1), ("svm", 0.05)], [("svm", 0.3)]]
        edges = [[], [(1, 2, 0.3)], [(0, 1, -0.4)]]
        return [
            Moment(str(year), year, 2, s, s - 0.05, s + 0.1, {"tags": top}, links(id, each))
            for year, s, top, each in zip((1990, 1991, 1994), shares, words, edges, strict=True)
        ]

    overall = [(0, 1, 0.5), (0, 2, -0.25)]
    topics = (
        RelatedTopic(**fields, links=links(id, overall), trend=trend(id) if dynamic else [])
        for id, fields in enumerate(listed_topics())
    )
    return TopicList(topics, None)


def layered_topics() -> TopicList:
    supers = [[(1, 0.3, 0.6)], [(0, 0.7, 0.2)], [(0, 0.7, 0.8), (1, 0.3, 0.1)], [(1, 0.3, 0.3)]]
    pairs = zip(listed_topics(), supers, strict=True)
    return TopicList((LayeredTopic(**fields, supers=each) for fields, each in pairs), None)
