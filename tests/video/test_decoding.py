from fractions import Fraction

import numpy as np
import pytest
from video.clips import BLUE, GREEN, RED, plain, write_video

import topicgrove as tg
from topicgrove.errors import InputError, TopicgroveWarning
from topicgrove.readers.videos.decoder import Video

av = pytest.importorskip("av")
pytestmark = pytest.mark.filterwarnings("error::topicgrove.errors.TopicgroveWarning")


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mkv", "libx264"), ("a.ts", "libx264"), ("a.flv", "flv"), ("a.avi", "mpeg4")],
)
def test_a_lost_end_is_reported(tmp_path, name, codec):
    path = write_video(tmp_path / name, plain(RED, GREEN, BLUE, each=40), codec=codec)
    assert len(tg.read(path, strict=True)) == 3
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5])
    with pytest.warns(TopicgroveWarning, match=rf"read in part: {name} \(cut short at"):
        assert tg.read(path).shots[-1].end < 10
    with pytest.raises(InputError, match=r"cut short.*--strict"):
        tg.read(path, strict=True)


def test_sound_may_outlast_the_picture(tmp_path):
    def add_sound(container, _):
        sound = container.add_stream("aac", 8000)
        silence = av.AudioFrame.from_ndarray(np.zeros((2, 48000), np.float32), "fltp", "stereo")
        silence.sample_rate, silence.pts, silence.time_base = 8000, 0, Fraction(1, 8000)
        return [*sound.encode(silence), *sound.encode()]

    path = write_video(tmp_path / "a.mkv", plain(RED), prepare=add_sound)
    assert len(tg.read(path, strict=True)) == 1


def test_a_model_limits_the_threads_that_decode(tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.mp4", plain(RED, GREEN, BLUE))
    model = tg.LSI(n_components=2, n_jobs=3).fit(tg.read(path, features="none"))
    counts, frames = [], Video.frames

    def counted(video):
        counts.append(video.stream.thread_count)
        return frames(video)

    monkeypatch.setattr(Video, "frames", counted)
    tg.read(path, like=model)
    tg.read(path)
    assert counts == [3, 0]
