import csv
import shutil
import sys
from dataclasses import replace
from fractions import Fraction
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image
from video.clips import BLUE, GREEN, RED, plain, write_video

import topicgrove as tg
from topicgrove.data.shots import Shot
from topicgrove.errors import InputError, TopicgroveWarning
from topicgrove.features.previews import load_pixels

av = pytest.importorskip("av")
pytestmark = pytest.mark.filterwarnings("error::topicgrove.errors.TopicgroveWarning")

SRT = (
    "1\n00:00:00,200 --> 00:00:01,000\nripe tomato\n\n2\n00:00:02,100 --> 00:00:02,900\ndeep sea\n"
)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("clip") / "a.mp4", plain(RED, GREEN, BLUE))


@pytest.fixture
def folder(tmp_path, clip):
    for name in ("food/a #1.mp4", "sport/b.MOV"):
        (tmp_path / "videos" / name).parent.mkdir(parents=True)
        shutil.copy(clip, tmp_path / "videos" / name)
    (tmp_path / "videos/food/a #1.en.srt").write_text(SRT)
    return tmp_path / "videos"


def keyframe(items, row):
    return load_pixels(items, row, 10**6)


def test_a_folder_becomes_shots(folder, run):
    records = run("inspect", folder, "--items", "--json").records
    assert [record["label"] for record in records] == 3 * ["food"] + 3 * ["sport"]
    assert records[2] == {
        "id": "food/a #1.mp4@00:00:02.000",
        "tokens": {"text": {"deep": 1, "sea": 1}},
        "vectors": ["histogram"],
        "video": "food/a #1.mp4",
        "start": 2,
        "end": 3,
        "image": "food/a #1.mp4::2.400s",
        "label": "food",
    }
    assert records[1]["tokens"] == {}
    histograms = tg.read(folder).modes["histogram"].vectors
    np.testing.assert_allclose(histograms[:3] @ histograms[3:].T, np.eye(3), atol=1e-6)


def test_a_row_hands_all_it_has_to_its_shots(folder):
    Image.new("RGB", (9, 9)).save(folder / "c.png")
    (folder / "data.csv").write_text(
        "film,image,caption,tags,label,year,split\nfood/a #1.mp4,,a dish,x,p,2001,train\n"
        ",c.png,a photo,y,q,2002,train\nabsent.mp4,,,,,,test\n"
    )
    options = {"video": "film", "where": {"split": "train"}, "embedding": np.eye(3)}
    items = tg.read(folder / "data.csv", **options)
    assert items.snippets == ("ripe tomato", "a dish", "deep sea", "a photo")
    assert (items.labels, items.times) == (tuple("pppq"), ("2001",) * 3 + ("2002",))
    assert items.columns["split"] == ("train",) * 4
    assert items.modes["tags"].counts.toarray().tolist() == [[1, 0]] * 3 + [[0, 1]]
    assert items.modes["embedding"].vectors.argmax(axis=1).tolist() == [0, 0, 0, 1]
    assert (items.ids[3], items.pictures[3], items.shots[3]) == ("c.png", "c.png", None)


def test_a_column_of_ids_or_one_that_is_turned_off_is_not_opened(tmp_path):
    (tmp_path / "ids.csv").write_text("video,text\nv17,a cat\n")
    (tmp_path / "off.csv").write_text("video,text\nabsent.mp4,a cat\n")
    assert (
        tg.read(tmp_path / "ids.csv").ids == tg.read(tmp_path / "off.csv", video="").ids == ("0",)
    )


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.ts", "libx264"),
        ("a.avi", "libx264"),
        ("a.avi", "mpeg4"),
        ("a.mpg", "mpeg2video"),
        ("a.webm", "libvpx"),
        ("a.flv", "flv"),
    ],
)
def test_a_keyframe_shows_its_own_shot(tmp_path, name, codec):
    colours = [RED, GREEN, BLUE, RED]
    items = tg.read(write_video(tmp_path / name, plain(*colours, each=20), rate=25, codec=codec))
    np.testing.assert_allclose([shot.start for shot in items.shots], [0, 0.8, 1.6, 2.4], atol=0.09)
    np.testing.assert_allclose([keyframe(items, row)[9, 9] for row in range(4)], colours, atol=12)


def test_a_keyframe_is_upright(tmp_path):
    frames = plain(RED)
    for frame in frames:
        frame[:, :32] = BLUE
    clockwise = lambda _, stream: stream.set_display_rotation(-90)  # noqa: E731
    pixels = keyframe(tg.read(write_video(tmp_path / "a.mp4", frames, prepare=clockwise)), 0)
    assert pixels.shape == (128, 96, 3)
    np.testing.assert_allclose(pixels[[5, -5], 48], [BLUE, RED], atol=12)


def test_a_track_of_subtitles_is_read(tmp_path):
    (tmp_path / "words.srt").write_text(SRT.replace("deep", "<i>deep</i>,"))
    with av.open(str(tmp_path / "words.srt")) as source:

        def add_track(container, _):
            track = container.add_stream_from_template(source.streams.subtitles[0])
            packets = [packet for packet in source.demux() if packet.size]
            for packet in packets:
                packet.stream = track
            return packets

        path = write_video(tmp_path / "a.mkv", plain(RED, GREEN, BLUE), prepare=add_track)
    assert tg.read(path).snippets == ("ripe tomato", None, "deep, sea")


def write_song(path):
    with av.open(str(path), "w") as container:
        sound, cover = container.add_stream("aac", 8000), container.add_stream("mjpeg")
        cover.width, cover.height, cover.pix_fmt = 128, 96, "yuvj420p"
        cover.disposition = av.stream.Disposition.attached_pic.value
        silence = av.AudioFrame.from_ndarray(np.zeros((2, 2048), np.float32), "fltp", "stereo")
        silence.sample_rate, silence.pts, silence.time_base = 8000, 0, Fraction(1, 8000)
        container.mux([*cover.encode(av.VideoFrame.from_ndarray(plain(RED)[0])), *cover.encode()])
        container.mux([*sound.encode(silence), *sound.encode()])


@pytest.mark.parametrize("kind", ["empty", "halved", "song", "concat", "playlist"])
def test_a_broken_video_is_named_and_skipped(folder, clip, kind):
    shutil.copy(clip, folder / "part.bin")
    contents = {
        "halved": clip.read_bytes()[: clip.stat().st_size // 2],
        "concat": b"ffconcat version 1.0\nfile part.bin\n",
        "playlist": b"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nsport/b.MOV\n#EXT-X-ENDLIST\n",
    }
    (folder / "bad.mp4").write_bytes(contents.get(kind, b""))
    if kind == "song":
        write_song(folder / "bad.mp4")
    reason = "it has no moving picture" if kind == "song" else "not a video"
    with pytest.warns(TopicgroveWarning, match=rf"skipped: bad\.mp4 \({reason}"):
        assert len(tg.read(folder)) == 6
    with pytest.raises(InputError, match=r"bad\.mp4.*--strict"):
        tg.read(folder, strict=True)
    with pytest.raises(InputError, match="no video can be read"):
        tg.read(folder / "bad.mp4")


def test_broken_subtitles_do_not_cost_the_video(folder):
    (folder / "sport/b.srt").write_text(SRT.replace("02,100", "02;100"))
    with pytest.warns(TopicgroveWarning, match=r"b\.srt, line 6"):
        assert len(tg.read(folder)) == 6
    with pytest.raises(InputError, match=r"b\.srt, line 6"):
        tg.read(folder, strict=True)


def test_subtitles_that_start_after_the_video_are_reported(folder):
    (folder / "sport/b.srt").write_text(SRT.replace("00:00:0", "01:00:0"))
    with pytest.warns(TopicgroveWarning, match=r"b\.srt: its first subtitle is at 01:00:00\.200"):
        assert len(tg.read(folder)) == 6


def test_photos_come_before_videos(folder):
    Image.new("RGB", (9, 9)).save(folder / "sport/b.jpg")
    assert tg.read(folder / "sport").ids == ("b.jpg",)
    with pytest.warns(TopicgroveWarning, match="videos: 'food/a #1.mp4'. .* --format videos"):
        assert tg.read(folder).ids == ("sport/b.jpg",)
    assert len(tg.read(folder, format="videos")) == 6


def test_a_missing_extra_says_what_to_install(clip, monkeypatch, run):
    monkeypatch.setitem(sys.modules, "av", None)
    outcome = run("inspect", clip)
    assert outcome.status == 2
    assert '".[video]"' in outcome.err


def test_absolute_videos_move_with_their_keyframes(clip, tmp_path):
    (tmp_path / "data.csv").write_text(f"video\n{clip}\n")
    moved = tg.read(tmp_path / "data.csv").moved(tmp_path)
    assert (moved.shots[0], moved.pictures[0]) == (Shot("a.mp4", 0, 1), "a.mp4::0.400s")


def test_shots_go_from_a_fit_to_answers_and_a_page(folder, tmp_path, run):
    items = tg.read(folder, features="color", codebook_size=3, min_df=1)
    model, file = tg.HSymCorrLDA(depth=2, max_iter=3, n_chains=1).fit(items), tmp_path / "m.grove"
    model.save(file)
    assert tg.load(file).items_.shots == items.shots

    where = {"video": "food/a #1.mp4", "start": 2, "end": 3}
    assert run("search", file, "sea", "--json").records[0].items() >= where.items()
    assert "\tfood/a #1.mp4\t00:00:02.000-00:00:03.000" in run("search", file, "sea").out
    assert run("items", file, "--json").records[2].items() >= where.items()
    run("search", file, "sea", "--in", folder / "food", "-o", tmp_path / "hits.csv")
    first = next(csv.DictReader((tmp_path / "hits.csv").read_text().splitlines()))
    assert (first["video"], first["start"]) == ("a #1.mp4", "2.0")

    refusal = run("annotate", file, "--write-xmp")
    assert (refusal.status, "only a photo" in refusal.err) == (2, True)

    model.report(tmp_path / "page.html", root=folder.rename(tmp_path / "moved"))
    assert "./moved/" + quote("food/a #1.mp4") in (tmp_path / "page.html").read_text()

    model.items_ = replace(model.items_, shots=(Shot("a.mp4", 2, 1),) * 6)
    model.save(file)
    with pytest.raises(InputError, match="a later end"):
        tg.load(file)
