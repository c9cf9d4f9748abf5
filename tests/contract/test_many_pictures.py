"""A large folder with one bad picture, and few files allowed."""

import os

import pytest
from contract.roster import flags, quick
from features.samples import stripes

import topicgrove as tg
from topicgrove.models import registry

resource = pytest.importorskip("resource")

COUNT, BROKEN = 2000, 777


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    for number in range(COUNT):
        path = folder / f"{number}.png"
        if number < 2:
            stripes(number).resize((200, 2)).save(path)  # A strip has few patches, so it is quick.
        elif number == BROKEN:
            path.write_bytes(b"no picture")
        else:
            os.link(folder / f"{number % 2}.png", path)
    rows = (f"{number}.png,{'odd' if number % 2 else 'even'}\n" for number in range(COUNT))
    (folder / "items.csv").write_text("image,tags\n" + "".join(rows))
    return folder / "items.csv"


@pytest.fixture(scope="module")
def described(source):
    """Pictures are described before any model sees them, so one pass serves all."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        photos = tg.read(source, features="color", codebook_size=4)
        with pytest.warns(tg.TopicgroveWarning) as caught:
            model = quick(next(iter(registry.MODELS)), max_iter=0).fit(photos)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    return model.items_, [str(warning.message) for warning in caught]


@pytest.mark.filterwarnings("ignore::topicgrove.TopicgroveWarning")
def test_an_unreadable_picture_is_named_and_its_item_kept(name, described):
    items, warnings = described
    assert any(f"{BROKEN}.png" in message for message in warnings)
    assert (~items.modes["color"].present).nonzero()[0].tolist() == [BROKEN]
    placed = quick(name).fit(items).place()
    assert len(placed) == COUNT
    assert placed[BROKEN].informed


def test_strict_stops_at_it(name, run, source, tmp_path):
    (tmp_path / "few.csv").write_text(
        f"image\n{source.parent / '0.png'}\n{source.parent / f'{BROKEN}.png'}\n"
    )
    done = run("fit", tmp_path / "few.csv", "-o", tmp_path / "m.grove", "--strict", *flags(name))
    assert done.status == 2
    assert f"{BROKEN}.png" in done.err
    assert not (tmp_path / "m.grove").exists()
