"""Every model with every command, as the table in docs/commands.md says."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from contract import roster
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from topicgrove import load
from topicgrove.estimators.items import ItemEstimator
from topicgrove.models.registry import MODELS

COLOURS = ["red", "green", "blue"]
FIT = "fit photos.csv --features color --codebook-size 4 -o"
ALIGN = "align pairs --documents ids --topics 2 --set max_iter=3 --model NAME"

# A command's line, and what shows that it was heeded: in what it printed, or in the file `out.*`.
COMMANDS = {
    "fit": (f"{FIT} m.grove QUICK --report out.html", '"model":"NAME"'),
    "align": (f"{ALIGN} -o m.grove", r"\d-\d"),
    "fit --from": ("fit photos.csv --from m.grove -o grown.grove", "over 30 items, from"),
    "compare": ("compare photos.csv --features none --seeds 1 --no-runs QUICK", "NAME"),
    "align --using": ("align pairs --using m.grove --json", '"links": '),
    "lexicon": ("lexicon m.grove cat", r"all topics\tcate "),
    "rename": ("rename m.grove 0 Mine", "#0 Mine"),
    "topics": ("topics m.grove", "#0 +.*Mine"),
    "topics -o": ("topics m.grove -o out.csv", "Mine"),
    "topics --by": ("topics m.grove --by time", r"2022 \(15\)"),
    "topics --depth": ("topics m.grove --depth 1", r"\A#0 Mine.*\n\Z"),
    "topics --plot": ("topics m.grove --plot out.svg", "#0 Mine"),
    "topics --pictures": ("topics m.grove --plot out.svg --pictures", "AxesImage"),
    "topics --show graph": ("topics m.grove --plot out.svg --show graph", "go together"),
    "topics --show trends": ("topics m.grove --plot out.svg --show trends", "2022"),
    "topics --show words": ("topics m.grove --plot out.svg --show words --topic 0", "likeliest"),
    "topics --show layers": ("topics m.grove --plot out.svg --show layers", "PathPatch"),
    "topics --show classes": ("topics m.grove --plot out.svg --show classes", "green"),
    "topics --epoch": ("topics m.grove --plot out.svg --show graph --epoch 2022", "2022: "),
    "topics -o FILE.graphml": ("topics m.grove -o out.graphml", "Mine</data>"),
    "report": ("report m.grove -o out.html", '"name":"Mine"'),
    "report --root": ("report m.grove -o out.html --root empty", '"missing":3'),
    "items": ("items m.grove --sort fit", r"(?m)^p29\t"),
    "transform": ("transform m.grove", r"(?m)^p29\t.*\d\.\d\d"),
    "transform --documents": ("transform m.grove pairs --documents ids", r"(?m)^p29\t\d\.\d\d"),
    "annotate": ("annotate m.grove new.csv --top 1", r"\Anew\t\w+ \d\.\d\d\n\Z"),
    "search": ("search m.grove cat --top 1", r"\Ap\d+\t.*\n\Z"),
    "classify": ("classify m.grove new.csv", r"\Anew\t(red|green|blue)\t"),
    "items --also": ("items m.grove --topic 1 --also", r"(?m)^p\d+\t"),
    "transform --mixture": ("transform m.grove --mixture --json", '"mixture": '),
    "transform --pivots": ("transform m.grove --pivots --json", '"shares": '),
    "sync": ("sync m.grove --dry-run --where label=red --force", r"(?m)^removed\tp1$"),
    "fit --edits-from": (f"{FIT} n.grove QUICK --edits-from m.grove", "of 1 edit"),
    "duplicates": ("duplicates m.grove", r"(?m)^exact\tp0\tp3\t"),
    "audit": ("audit m.grove", "wrong labels: 0"),
    "sample": ("sample m.grove --size 2", r"\Ap\d+\np\d+\n\Z"),
    "export": ("export m.grove -o albums --dry-run", r"(?m)^link\t.*red"),
    "words": ("words m.grove --top 2 --by frex", r"(?m)^#1\t\w+"),
    "effects": ("effects m.grove label --term label", r"label\[T.red\]\t[+-]"),
    "table": ("table m.grove", r"\Aid\tlabel\t.*\ttopic_\d"),
    "fit --prevalence": (f"{FIT} n.grove QUICK --prevalence label", "over 30 items"),
    "edit log": ("edit m.grove log", "rename #0 to Mine"),
    "edit hide": ("edit m.grove hide 1", "hide #1"),
    "edit new": ("edit m.grove new Ours", "Ours under #0"),
    "info": ("info m.grove", "model: NAME"),
    "info --plot": ("info m.grove --plot out.svg", "sweep"),
}
# Options of `fit`, with a value, and the keyword that must get it.
OF_FIT = {
    "fit --topics": ("7", "n_components", 7),
    "fit --depth": ("5", "depth", 5),
    "fit --detail": ("0.5", "detail", 0.5),
    "fit --preset": ("paper", "preset", "paper"),
    "fit --guide": ("keywords", "guide", "keywords"),
    "fit --resume": ("", "resume", True),
    "fit --checkpoint-every": ("9", "checkpoint_every", 9),
    "fit --scheduler": ("nowhere", "scheduler", "nowhere"),
}


def documented():
    """The models that can, by command."""
    page = (Path(__file__).parents[2] / "docs" / "commands.md").read_text("utf-8")
    section = page.split("## Which model does what")[1].split("\n## ")[0]
    header, _, *rows = (line.split("|")[1:-1] for line in section.splitlines() if line[:1] == "|")
    groups = [re.findall("`(.+?)`", cell) for cell in header[1:]]
    assert sorted(name for group in groups for name in group) == sorted(MODELS)
    return {
        use: {
            name
            for cell, names in zip(cells, groups, strict=True)
            for name in names
            if "✓" in cell or f"`{name}`" in cell
        }
        for uses, *cells in rows
        for use in re.findall("`(.+?)`", uses)
    }


ABLE = documented()


@pytest.fixture
def _in_folder(tmp_path, monkeypatch):
    """Photos with tags, labels and years, and their tags as bitext.

    To save time, a model file is opened once for each content, and plots only list their parts.
    """
    monkeypatch.chdir(tmp_path)
    random, texts = np.random.default_rng(0), roster.themed_texts(30)
    for colour in COLOURS:
        noise = random.integers(40, size=(32, 32, 3), dtype=np.uint8)
        Image.fromarray(np.asarray(Image.new("RGB", (32, 32), colour)) // 2 + noise).save(
            f"{colour}.png"
        )
    rows = (
        f"p{at},{COLOURS[at % 3]}.png,{text},{COLOURS[at % 3]},{2021 + at % 2}"
        for at, text in enumerate(texts)
    )
    files = {
        "photos.csv": ["id,image,tags,label,year", *rows],
        "new.csv": ["id,image,tags", "new,red.png,cat"],
        "texts.csv": ["text", *texts],
        "pairs": [f"{text} ||| {text.replace(' ', 'e ')}e" for text in texts],
        "ids": [f"p{at}" for at in range(30)],
    }
    for name, lines in files.items():
        Path(name).write_text("\n".join(lines))
    Path("empty").mkdir()

    def list_parts(figure, file, **options):
        file.write(
            repr(
                [(type(part), isinstance(part, Text) and part) for part in figure.findobj()]
            ).encode()
        )

    opened = cache(lambda path, content: load(path))
    monkeypatch.setattr(
        "topicgrove.estimators.registry.load", lambda path: opened(path, Path(path).read_bytes())
    )
    monkeypatch.setattr(Figure, "savefig", list_parts)


def assert_refused(done, use, name):
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1), (use, done)
    why, which = done.err.split(" works with ")
    assert re.search(rf"(: |holds ){name},? \w+ \w+", why), (use, why)
    named = set(re.findall(r"[\w-]+", which)) & set(MODELS)
    assert (set(MODELS) - named if "every model but" in which else named) == ABLE[use], use


def test_the_table_has_a_row_for_all_that_is_tried():
    assert set(ABLE) == {*COMMANDS, *OF_FIT}


@pytest.mark.usefixtures("_in_folder")
@pytest.mark.parametrize("name", MODELS)
def test_a_command_works_or_says_why_not_and_which_models_can(run, monkeypatch, name):
    quick = " ".join(roster.flags(name)) if name in roster.OF_ITEMS else f"--model {name}"
    quick += " --set n_components=2" * (name in ABLE["fit --topics"])
    for use, (line, sign) in COMMANDS.items():
        done = run(*line.replace("QUICK", quick).replace("NAME", name).split())
        written = list(Path().glob("out.*"))
        if name in ABLE[use]:
            assert done.status == 0, (use, done.err)
            shown = written[0].read_text("utf-8") if "out." in line else done.out
            assert re.search(sign.replace("NAME", name), shown), (use, done.out)
        else:
            assert_refused(done, use, name)
            assert not written, use
        for file in written:
            file.unlink()

    def stop(estimator, X, **running):
        reached.update(estimator.get_params(), **running)
        raise KeyboardInterrupt

    monkeypatch.setattr(ItemEstimator, "fit", stop)
    for use, (text, keyword, value) in OF_FIT.items():
        reached = {}
        done = run(*f"{use} {text} texts.csv -o other.grove --model {name}".split())
        if name in ABLE[use]:
            assert reached[keyword] == value, (use, done.err)
        else:
            assert_refused(done, use, name)
