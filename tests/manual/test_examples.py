"""Every example in the manual runs, page by page, in a folder of stand-ins."""

import shutil
from functools import partial
from pathlib import Path

import pytest
from features.quick_encoder import QuickEncoder
from manual import stand_ins
from manual.pages import PAGES, examples, read
from manual.running import run_page

import topicgrove as tg
from topicgrove.app import launch
from topicgrove.evaluation.paper import Protocol, experiment
from topicgrove.features.encoders import lookup
from topicgrove.training import loop

pytestmark = pytest.mark.filterwarnings("ignore::topicgrove.errors.TopicgroveWarning")

SWEEPS = 3  # These tests ask whether an example runs. Others ask how well a model fits.
# The paper's own numbers take an hour, and its rarest tag is commoner than the stand-ins'.
SHORT = partial(Protocol, min_count=2, n_components=(3,), every=1, max_iter=1, mode_masses=())


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    """With the model of the first example, which the pages for look-up take as given."""
    import matplotlib.font_manager  # noqa: F401 (finds its cache before the home folder moves)

    folder = tmp_path_factory.mktemp("stocked")
    stand_ins.stock(folder)
    tg.HSymCorrLDA().fit(tg.read(folder / "Pictures")).save(folder / "photos.grove")
    return folder


@pytest.fixture
def home(stocked, tmp_path, monkeypatch):
    """A reader's home and working folder."""
    folder = shutil.copytree(stocked, tmp_path / "home")
    monkeypatch.chdir(folder)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setattr(lookup, "SiglipEncoder", QuickEncoder)
    monkeypatch.setattr(launch, "_serve", lambda *_: None)
    monkeypatch.setattr(experiment, "Protocol", SHORT)
    monkeypatch.setattr(loop, "has_converged", lambda history, *_: len(history) >= SWEEPS)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(read(page)))])
def test_a_pages_examples_run(page, home):
    if any("lectures/" in example.code for example in examples(read(page))):
        pytest.importorskip("av", reason="needs the video extra")
        stand_ins.stock_videos(home)
    run_page(read(page), page)


@pytest.mark.parametrize("page", [page for page in PAGES if page.startswith("docs/guides/")])
def test_a_guide_opens_with_both_kinds_of_example(page):
    opening = read(page).partition("\n## ")[0]
    assert [example.language for example in examples(opening)] == ["sh", "python"]


def test_pipes_and_variables_carry_over(home):
    run_page(
        "```sh\ncat new.fr-en \\\n  test.fr-en | topicgrove align - > ~/links  # Twice.\n```\n"
        "```python\nfrom pathlib import Path\n```\n"
        "```python\nPath('links').rename('moved')\n```\n",
        "page",
    )
    assert len(Path("moved").read_text().splitlines()) == 4


@pytest.mark.parametrize(
    ("markdown", "complaint"),
    [
        ("```sh\ntopicgrove topics photos.grove --deep 2\n```", "--deep"),
        ("Indented:\n\n    topicgrove topics absent.grove\n", "absent.grove"),
        ("```text\ntopicgrove topics absent.grove\n```", "absent.grove"),
        ("```sh\ntopicgrove fit a.csv --features facebook/x --out a.grove\n```", "--out"),
        ("```sh\ntopicgroove models\n```", "do not know"),
        ("```python\nimport topicgrove as tg\ntg.load('photos.grove').tree\n```", "'tree'"),
        ("```python\nmodel.fit(scheduler=\n```", "never closed"),
        ("```bash\ntopicgrove models\n```", "sh or python"),
        ("```\ntg.load('photos.grove')\n```", "sh or python"),
    ],
)
def test_a_broken_example_fails(markdown, complaint, home):
    with pytest.raises((AssertionError, AttributeError, SyntaxError, ValueError), match=complaint):
        run_page(markdown, "page")
