"""`annotate`, `search` and `classify` on model files, from pictures and from ready vectors."""

import numpy as np
import pytest
from features.samples import stripes

import topicgrove as tg
from topicgrove.cli import main
from topicgrove.features.encoders.inference import encode_texts

pytestmark = pytest.mark.filterwarnings("ignore:The tree of")

KINDS = [("red", "red upright"), ("blue", "blue level")]
SMALL = ["--where", "split=train", "--depth", "2", "--set", "max_iter=3", "--set", "n_chains=1"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Even photos are red and odd ones blue. The last four are for testing, and have no tags."""
    folder = tmp_path_factory.mktemp("stripes")
    lines = ["image,tags,label,split"]
    for number in range(24):
        stripes(number).save(folder / f"{number}.png")
        label, tags = KINDS[number % 2]
        lines.append(f"{number}.png," + (f"{tags},{label},train" if number < 20 else ",,test"))
    (folder / "photos.csv").write_text("\n".join(lines))
    vectors = np.random.default_rng(0).normal(size=(24, 40))
    np.save(folder / "look.npy", vectors + 2 * (-1) ** np.arange(24)[:, None])
    fit(folder, "pictures.grove", "--codebook-size", "16")
    fit(folder, "vectors.grove", "--embedding", folder / "look.npy")
    return folder


def fit(folder, name, *flags):
    assert (
        main(list(map(str, ["fit", folder / "photos.csv", "-o", folder / name, *SMALL, *flags])))
        == 0
    )
    return folder / name


@pytest.fixture(params=["pictures", "vectors"])
def asked(request, folder):
    """A model file, and the arguments that give it the test photos."""
    vectors = ["--embedding", folder / "look.npy"] if request.param == "vectors" else []
    source = [folder / "photos.csv", "--where", "split=test", *vectors]
    return folder / f"{request.param}.grove", source


def parities(records):
    return [int(record["id"].removesuffix(".png")) % 2 for record in records]


@pytest.mark.parametrize("flags", [[], ["--no-blend"]])
def test_annotate(run, asked, flags):
    model, source = asked
    found = run("annotate", model, *source, "--top", 2, "--json", *flags).records
    assert [item["id"] for item in found] == ["20.png", "21.png", "22.png", "23.png"]
    for item, (_, tags) in zip(found, KINDS * 2, strict=True):
        assert set(dict(item["suggestions"])) == set(tags.split())


def test_annotate_takes_filters(run, folder):
    flags = ["--only-tags", "red,level", "--only-tags", "upright", "--skip-tags", "upright"]
    done = run("annotate", folder / "vectors.grove", *flags, "--ignore", "tags", "--min-score", 0.4)
    assert [line.split()[:-1] for line in done.out.splitlines()[:2]] == [
        ["0.png", "red"],
        ["1.png", "level"],
    ]


def test_search_in_photos_without_tags(run, asked):
    model, source = asked
    flags = ["--top", 2, "--no-collapse", "--json"]
    assert parities(run("search", model, "blue", "level", "--in", *source, *flags).records) == [
        1,
        1,
    ]


@pytest.mark.parametrize("is_file", [True, False])
def test_search_by_an_example(run, folder, is_file):
    like = folder / "21.png" if is_file else "1.png"
    flags = ["--like", like, "--top", 9, "--no-collapse", "--json"]
    assert parities(run("search", folder / "pictures.grove", *flags).records) == [1] * 9


def test_classify(run, asked):
    model, source = asked
    found = run("classify", model, *source, "--json").records
    assert [item["label"] for item in found] == ["red", "blue"] * 2
    assert all(item["probabilities"][item["label"]] > 0.7 for item in found)


def test_mistakes_get_a_message(run, folder):
    for arguments, message in [
        (["search", "uprite"], "'upright'"),
        (["search", "--like", folder / "vectors.grove"], "without reading pictures"),
        (["annotate", "--mode", "tgs"], "'tags'"),
    ]:
        done = run(arguments[0], folder / "vectors.grove", *arguments[1:])
        assert (done.status, done.out) == (2, "")
        assert message in done.err


def test_an_encoder_with_a_text_side_finds_words_that_were_never_tags(folder, tiny_clip):
    model = tg.load(fit(folder, "clip.grove", "--features", tiny_clip))
    [mode] = model.items_.vector_modes.values()
    [text] = encode_texts(mode.encoder, ["zebra"])
    cosines = mode.vectors @ text / np.linalg.norm(mode.vectors, axis=1)
    hits = model.search("zebra", top=5, collapse=False)
    assert [hit.id for hit in hits] == [f"{row}.png" for row in np.argsort(-cosines)[:5]]
