import shutil

import numpy as np
import pytest
from library.photos import digests, fit
from library.scenes import jpeg, scene, screenshot
from photo_files import packet, picture, write
from PIL import Image, ImageDraw, ImageFilter, ImageOps

import topicgrove as tg

pytestmark = pytest.mark.filterwarnings("ignore:The tree of")


def marked(image):
    ImageDraw.Draw(image).text((20, 180), "STUDIO 24", "white", font_size=28)
    return image


COPIES = {
    "small": lambda image: image.resize((160, 120)),
    "cropped": lambda image: image.crop((15, 10, 300, 230)),
    "framed": lambda image: ImageOps.expand(image, 20, "white"),
    "turned": lambda image: image.rotate(90, expand=True),
    "mirrored": ImageOps.mirror,
    "marked": marked,
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """The copies' names come first in the alphabet, and only the bursts have times."""
    files = {f"z{seed}.jpg": jpeg(scene(seed), xmp=packet(["sea"])) for seed in range(12)}
    for seed, (name, change) in enumerate(COPIES.items()):
        files[f"copies/{name}.jpg"] = jpeg(change(scene(seed)), quality=70, xmp=packet(["sea"]))
    files["copies/twin of z7.jpg"] = files["z7.jpg"]
    files["copies/small.jpg.xmp"] = packet(["sea"])
    for second, blur in enumerate([1, 0, 1.2]):
        frame = scene(20).crop((8 * second, 0, 290 + 8 * second, 220))
        files[f"burst/{second}.jpg"] = jpeg(
            frame.filter(ImageFilter.GaussianBlur(blur)), f"10:00:0{second}"
        )
    files["copies/of a frame.jpg"] = files["burst/0.jpg"]
    for at, text in enumerate(["Total 1,250.00", "Nothing is due", "Total 7,984.35"]):
        files[f"screens/{at}.png"] = picture("png", screenshot(text))
    folder = write(tmp_path_factory.mktemp("duplicates") / "photos", files)
    fit(folder).save(folder.with_name("m.grove"))
    return folder


@pytest.fixture
def stored(library, tmp_path):
    return shutil.copytree(library.parent, tmp_path / "own") / "m.grove"


@pytest.mark.parametrize("features", ["color", "none"])
def test_each_copy_joins_its_original_and_lookalikes_stay_apart(features, library):
    model = tg.LDA(2, max_iter=2).fit(tg.read(library, features=features))
    found = {group.keep: (group.kind, *sorted(group.ids[1:])) for group in model.duplicates()}
    assert found == {
        **{f"z{seed}.jpg": ("copy", f"copies/{name}.jpg") for seed, name in enumerate(COPIES)},
        "z7.jpg": ("exact", "copies/twin of z7.jpg"),
        "burst/1.jpg": ("burst", "burst/0.jpg", "burst/2.jpg", "copies/of a frame.jpg"),
    }
    assert [group.keep for group in model.duplicates("exact")] == ["burst/0.jpg", "z7.jpg"]


def test_a_rating_and_a_raw_file_decide_the_keeper(tmp_path):
    small, files = (
        jpeg(scene(0).resize((160, 120))),
        {"a.jpg": jpeg(scene(0)), "c.jpg": jpeg(scene(1))},
    )
    files |= {
        "b.jpg": small,
        "b.xmp": packet(attributes='xmlns:m="http://ns.adobe.com/xap/1.0/" m:Rating="4"'),
    }
    files |= {"long name.jpg": files["c.jpg"], "long name.dng": None}
    assert {group.keep for group in fit(write(tmp_path, files)).duplicates()} == {
        "b.jpg",
        "long name.jpg",
    }


def test_the_keeper_stands_for_its_group_in_a_search_without_the_files(stored, run):
    shutil.rmtree(stored.with_name("photos"))
    hits = {
        hit["id"]: hit["duplicates"]
        for hit in run("search", stored, "sea", "--top", 50, "--json").records
    }
    assert hits["z0.jpg"] == ["copies/small.jpg"]
    assert {"screens/0.png", "screens/1.png", "screens/2.png"} <= hits.keys()


def test_a_sync_compares_only_what_is_new(library, tmp_path, monkeypatch):
    from topicgrove.features import previews

    model, opened = tg.load(library.with_name("m.grove")), []
    folder = shutil.copytree(library, tmp_path / "photos")
    write(folder, {"later.jpg": jpeg(scene(9).resize((200, 150)))})
    decode = previews.decode
    monkeypatch.setattr(
        previews, "decode", lambda file, *more: opened.append(file.name) or decode(file, *more)
    )
    model.sync(folder)
    groups = dict(zip(model.items_.ids, model.near_duplicates(), strict=True))
    assert groups["later.jpg"] == groups["z9.jpg"] != groups["z0.jpg"] == groups["copies/small.jpg"]
    assert 2 <= len(opened) < 8


def test_copies_move_with_their_sidecars_and_come_back(stored, tmp_path, run):
    folder, away = stored.with_name("photos"), tmp_path / "away"
    before = digests(folder)
    planned = run("duplicates", stored, "--move-to", away, "--dry-run", "--json").records
    assert not away.exists()
    assert run("duplicates", stored, "--move-to", away, "--json").records == planned
    moved = {name: digest for name, digest in digests(away).items() if name[0] != "."}
    assert moved == {name: digest for name, digest in before.items() if name.startswith("copies/")}
    assert [group["kind"] for group in run("duplicates", stored, "--json").records] == ["burst"]
    run("duplicates", stored, "--move-to", away, "--kind", "burst")
    assert [path.name for path in (folder / "burst").iterdir()] == ["1.jpg"]
    assert run("duplicates", stored, "--undo").status == 0
    assert (digests(folder), list(away.iterdir())) == (before, [])


def test_no_file_is_replaced_on_the_way_there_or_back(stored, tmp_path):
    model, folder = tg.load(stored), stored.with_name("photos")
    away = write(tmp_path / "away", {"copies/small.jpg": b"mine"})
    model.move_duplicates(away)
    assert (away / "copies/small.jpg").read_bytes() == b"mine"
    assert {path.name for path in (away / "copies/2").iterdir()} == {"small.jpg", "small.jpg.xmp"}
    write(folder, {"copies/turned.jpg": b"newer"})
    with pytest.warns(tg.TopicgroveWarning, match="turned.jpg"):
        model.move_duplicates(away, undo=True)
    assert (folder / "copies/turned.jpg").read_bytes() == b"newer"
    assert (away / "copies/turned.jpg").exists()


def test_what_a_keeper_needs_stays(tmp_path):
    files = {"a.jpg": jpeg(scene(0)), "a.png": picture("png", scene(0).resize((160, 120)))}
    folder = write(
        tmp_path / "photos", files | {"a.xmp": packet(["sea"]), "real one.jpg": jpeg(scene(1))}
    )
    (folder / "b.jpg").symlink_to("real one.jpg")
    assert [each.source for each in fit(folder).move_duplicates(tmp_path / "away")] == [
        str(folder / "a.png")
    ]


def test_texts_are_duplicates_by_their_words():
    random = np.random.default_rng(0)
    words = ["".join(random.choice([*"abcdefgh"], 6)) for _ in range(150)]
    texts = [" ".join(random.choice(words, 60)) for _ in range(30)]
    texts += [
        texts[0],
        f"Forwarded: {texts[1]} {words[0]}",
        f"{words[1]} {words[2]} 17",
        f"{words[1]} {words[2]} 52",
    ]
    groups = tg.LDA(2, max_iter=2).fit(texts).duplicates()
    assert [(group.kind, group.ids) for group in groups] == [
        ("exact", ("0", "30")),
        ("copy", ("31", "1")),
    ]


def test_a_large_screenshot_differs_by_one_digit(tmp_path):
    def page(amount):
        image = Image.new("RGB", (1170, 2532), "white")
        for row in range(20):
            text = f"Balance {amount} EUR" if row == 7 else f"Payment number {row} to the landlord"
            ImageDraw.Draw(image).text((60, 100 + 110 * row), text, "black", font_size=40)
        return image

    files = {f"{amount}.png": picture("png", page(amount)) for amount in (120, 720)}
    files["sent.jpg"] = jpeg(page(120).resize((739, 1600)), quality=75)
    assert [group.ids for group in fit(write(tmp_path, files)).duplicates()] == [
        ("120.png", "sent.jpg")
    ]


def test_an_undated_copy_does_not_make_two_moments_copies(tmp_path):
    files = {"a.jpg": jpeg(scene(0), "10:00:00"), "b.jpg": jpeg(marked(scene(0)), "10:10:00")}
    files["sent.jpg"] = jpeg(marked(scene(0)).resize((200, 150)))
    assert [group.ids for group in fit(write(tmp_path, files)).duplicates()] == [
        ("b.jpg", "sent.jpg")
    ]


def test_files_that_share_only_their_first_page_are_no_copies(tmp_path):
    files = {
        f"{n}.tif": picture("tif", scene(0), save_all=True, append_images=[scene(n)])
        for n in (1, 2)
    }
    assert fit(write(tmp_path, files)).duplicates() == []
