"""Videos with damaged frames, a clock that jumps, or a display matrix."""

import numpy as np
import pytest
from video.clips import BLUE, GREEN, RED, plain, write_video

import topicgrove as tg
from topicgrove.errors import InputError, TopicgroveWarning
from topicgrove.features.previews import load_pixels

av = pytest.importorskip("av")
pytestmark = pytest.mark.filterwarnings("error::topicgrove.errors.TopicgroveWarning")

YELLOW, GREY, BLACK = (200, 200, 30), (128, 128, 128), (0, 0, 0)


def assert_shots(items, colours, seconds):
    starts = seconds * np.arange(len(colours))
    np.testing.assert_allclose([shot.start for shot in items.shots], starts, atol=0.11)
    shown = [load_pixels(items, row, 10**6)[9, 9] for row in range(len(items))]
    np.testing.assert_allclose(shown, colours, atol=12)


def remuxed(source, target, change, **options):
    with av.open(str(source)) as old, av.open(str(target), "w", options=options) as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for at, packet in enumerate(packet for packet in old.demux() if packet.size):
            change(at, packet)
            packet.stream = stream
            new.mux(packet)
    return target


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("broken", [[3], [3, 27, 50]])
def test_bad_frames_cost_only_themselves(tmp_path, name, broken):
    def spoil(at, packet):
        if at in broken:
            packet.update(b"\xff" * packet.size)

    sound = write_video(tmp_path / "sound.mp4", plain(RED, GREEN, BLUE, each=20))
    path = remuxed(sound, tmp_path / name, spoil)
    with pytest.warns(TopicgroveWarning, match=rf"read in part: {name} \(damaged near"):
        assert_shots(tg.read(path), [RED, GREEN, BLUE], 2)
    with pytest.raises(InputError, match=r"damaged near.*--strict"):
        tg.read(path, strict=True)


def test_an_mp4_with_its_index_first_is_read_as_far_as_it_goes(tmp_path):
    sound = write_video(tmp_path / "sound.mp4", plain(RED, GREEN, BLUE, each=40))
    path = remuxed(sound, tmp_path / "a.mp4", lambda *_: None, movflags="faststart")
    path.write_bytes(path.read_bytes()[:-1000])
    with pytest.warns(TopicgroveWarning, match=r"read in part.*cut short at .* of 12"):
        assert len(tg.read(path)) == 2


@pytest.mark.parametrize(
    ("suffix", "codec", "delays", "options"),
    [
        ("ts", "libx264", (0, 0), {}),
        ("ts", "libx264", (0, 3600), {}),
        ("ts", "libx264", (3600, 0), {}),
        ("ts", "libx264", (95440, 95446), {}),  # The 33 bits of its clock run over.
        ("ts", "libx264", (0, 0), {"mpegts_start_pid": "300"}),
        ("mpg", "mpeg2video", (0, 0), {}),
        ("webm", "libvpx", (0, 0), {}),
    ],
)
def test_joined_recordings_follow_each_other(tmp_path, suffix, codec, delays, options):
    colours, content = [RED, GREEN, BLUE, YELLOW, GREY, BLACK], b""
    for part, delay in enumerate(delays):

        def shift(_, packet, delay=delay):
            packet.pts += int(delay / packet.time_base)
            packet.dts += int(delay / packet.time_base)

        frames = plain(*colours[3 * part : 3 * part + 3], each=50)
        path = write_video(tmp_path / f"{part}.{suffix}", frames, rate=25, codec=codec)
        if suffix == "ts":
            path = remuxed(path, tmp_path / "shifted.ts", shift, **(options if part else {}))
        content += path.read_bytes()
    (tmp_path / f"joined.{suffix}").write_bytes(content)
    assert_shots(tg.read(tmp_path / f"joined.{suffix}"), colours, 2)


def test_one_stamp_far_ahead_does_not_move_the_later_frames(tmp_path):
    def delay(at, packet):
        packet.pts += int(500 / packet.time_base) * (at == 5)

    sound = write_video(tmp_path / "sound.ts", plain(RED, GREEN, BLUE, each=20))
    assert_shots(tg.read(remuxed(sound, tmp_path / "a.ts", delay)), [RED, GREEN, BLUE], 2)


def test_a_picture_that_stands_still_is_no_jump(tmp_path):
    stamps = [0, 100, 200, 25_000, 25_100, 25_200]
    path = write_video(tmp_path / "a.mkv", plain(RED, GREEN, each=3), stamps=stamps)
    assert_shots(tg.read(path), [RED, GREEN], 25)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_a_keyframe_is_shown_as_its_display_matrix_says(tmp_path, degrees, mirrored):
    frames = plain(BLUE, each=3)
    for frame in frames:
        frame[:32, :32] = RED

    def prepare(_, stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    items = tg.read(write_video(tmp_path / "a.mp4", frames, prepare=prepare))
    expected = np.rot90(frames[0], degrees // 90)[:, :: -1 if mirrored else 1]
    corners = np.ix_([5, -5], [5, -5])
    np.testing.assert_allclose(load_pixels(items, 0, 10**6)[corners], expected[corners], atol=12)
