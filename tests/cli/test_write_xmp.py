import shutil

import numpy as np
import pytest
from PIL import Image

import topicgrove as tg
from topicgrove.storage.collection import fingerprint

SIDECAR = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:lr="http://ns.adobe.com/lightroom/1.0/"><lr:hierarchicalSubject>
<rdf:Bag>{}</rdf:Bag></lr:hierarchicalSubject></rdf:Description></rdf:RDF>"""
GROUPS = (["Tower", "Places|France|Paris"], ["Sand", "Nature|Sea"])


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """Two groups of photos. The first of each lacks its second keyword."""
    folder = tmp_path_factory.mktemp("library")
    for number in range(40):
        keywords = GROUPS[number % 2][: 1 if number < 2 else 2] + ["People|Anna"] * (number == 9)
        Image.fromarray(np.full((8, 8), number, np.uint8)).save(folder / f"{number:02}.jpg")
        entries = "".join(f"<rdf:li>{keyword}</rdf:li>" for keyword in keywords)
        (folder / f"{number:02}.xmp").write_text(SIDECAR.format(entries))
    model = tmp_path_factory.mktemp("model") / "m.grove"
    tg.HLDA(depth=2, max_iter=10).fit(tg.read(folder, features="none", min_df=2)).save(model)
    return model, folder


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_model_keeps_the_spellings_of_all_tags(fitted):
    spellings = tg.load(fitted[0]).items_.spellings
    assert spellings["paris"] == ("Places", "France", "Paris")
    assert spellings["anna"] == ("People", "Anna")  # Too rare for the vocabulary.


def test_there_and_back(run, fitted, tmp_path):
    model, folder = fitted[0], shutil.copytree(fitted[1], tmp_path / "copy")
    before, items = files(folder), tg.read(folder)
    asked = ("annotate", model, folder, "--write-xmp", "--only-tags", "paris")
    planned = run(*asked, "--dry-run", "--json").records
    assert [(each["id"], each["tags"]) for each in planned] == [("00.jpg", ["Places|France|Paris"])]
    assert files(folder) == before

    done = run(*asked)
    assert done.out == f"{folder / '00.xmp'}\tadd\tPlaces|France|Paris\n"
    assert "Lightroom ignores" in done.err
    assert [name for name, data in files(folder).items() if data != before[name]] == ["00.xmp"]
    assert fingerprint(tg.read(folder)) == fingerprint(items)
    assert run(*asked, "--json").records == []
    assert len(run("annotate", model, folder, "--undo", "--json").records) == 1
    assert files(folder) == before


def test_review_then_accept(run, fitted, tmp_path):
    model, folder = fitted[0], shutil.copytree(fitted[1], tmp_path / "copy")
    table = tmp_path / "tags.csv"
    run("annotate", model, folder, "-o", table)
    lines = table.read_text().splitlines()
    table.write_text("\n".join([lines[0], *(x for x in lines if x.startswith("01.jpg,sea,"))]))
    run("annotate", model, folder, "--write-xmp", "--reviewed", table)
    accepted = run("annotate", model, folder, "--accept", "--json").records
    assert (accepted[0]["id"], accepted[0]["tags"]) == ("01.jpg", ["Nature|Sea"])
    mode = tg.read(folder).modes["tags"]
    assert mode.counts[1, mode.vocabulary.index("sea")] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--dry-run", "Give --write-xmp too"),
        ("--undo --accept", "--undo does not go with --accept"),
        ("--undo --only-tags sea", "--undo does not go with --only-tags"),
        ("--write-xmp --reviewed a.csv --min-score 0", "does not go with --min-score"),
        ("--write-xmp -o a.csv", "--output does not go with --write-xmp"),
        ("--write-xmp --naming long", "Give x.xmp or x.jpg.xmp"),
    ],
)
def test_options_that_would_do_nothing(run, fitted, options, message):
    outcome = run("annotate", fitted[0], *options.split())
    assert outcome.status == 2
    assert message in outcome.err


def test_visual_words_are_not_written(run, fitted, tmp_path):
    model, before = tmp_path / "color.grove", files(fitted[1])
    tg.LSI(2).fit(tg.read(fitted[1], features="color", codebook_size=4)).save(model)
    outcome = run("annotate", model, "--write-xmp", "--mode", "color", "--dry-run")
    assert outcome.status == 2
    assert "make no keywords" in outcome.err
    assert files(fitted[1]) == before
