import numpy as np
import pytest
from video.clips import BLUE, RED, filmed, joined, matches, plain, write_video

import topicgrove as tg

pytest.importorskip("av")


def spans(path):
    return [(shot.start, shot.end) for shot in tg.read(path).shots]


def test_the_cuts_between_known_clips_are_found(tmp_path):
    rng = np.random.default_rng(0)
    frames, cuts = joined([filmed(rng, rng.integers(8, 13)) for _ in range(51)])
    path = write_video(tmp_path / "a.mp4", frames, rate=25)
    found = [round(25 * start) for start, _ in spans(path)[1:]]
    assert matches(found, cuts) >= 0.98 * max(len(cuts), len(found))
    assert matches([frame + 3 for frame in found], cuts) < 0.1 * len(cuts)


def test_a_flash_is_no_cut(tmp_path):
    frames = plain(RED, RED, BLUE)
    frames[8:10] = plain((255, 255, 255), each=2)
    assert spans(write_video(tmp_path / "a.mp4", frames)) == [(0, 2), (2, 3)]


def test_one_frame_can_be_a_shot_or_a_whole_video(tmp_path):
    frames = plain(RED, BLUE, each=9)[:10]
    assert spans(write_video(tmp_path / "a.mp4", frames)) == [(0, 0.9), (0.9, 1)]
    assert spans(write_video(tmp_path / "b.mp4", frames[:1])) == [(0, 0.1)]


def test_a_long_shot_is_split_evenly(tmp_path):
    path = write_video(tmp_path / "a.mp4", plain(RED, each=75), rate=1)
    assert spans(path) == [(0, 25), (25, 50), (50, 75)]


def test_times_follow_a_variable_frame_rate(tmp_path):
    stamps = [0, 20, 40, 1500, 1700, 100_000, 100_100, 100_200]
    path = write_video(tmp_path / "a.mkv", plain(RED, BLUE, each=4), stamps=stamps)
    assert [start for start, _ in spans(path)] == [0, 1.7, 100]
