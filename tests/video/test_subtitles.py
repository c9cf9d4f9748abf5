import json

import pytest

from topicgrove.errors import InputError
from topicgrove.readers.videos.files import subtitles_beside, subtitles_by_owner
from topicgrove.readers.videos.subtitles import read_cues, unrolled, words_within

SRT = """1
00:00:00,100 --> 00:00:00,900
{\\an8}<i>Café</i> &amp; tea,
2<3 --> true

2
01:02:03,500 --> 01:02:04,000  X1:0 X2:9
1984
"""
VTT = """WEBVTT - a title
Kind: captions

STYLE
::cue { color: red }

opening
00:00.100 --> 00:00.900 align:start
<v Narrator><c.red>Café</c> &amp; <00:00.500>tea,
2&lt;3 --&gt; true

NOTE not spoken
either

01:02:03.500 --> 01:02:04.000
1984
"""
CUES = [(0.1, 0.9, ["Café & tea,", "2<3 --> true"]), (3723.5, 3724, ["1984"])]


def cues_of(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.srt").write_bytes(text.encode(encoding))
    return read_cues(tmp_path / "a.srt")


@pytest.mark.parametrize("text", [SRT, VTT, SRT.replace("\n\n", "\n"), SRT.replace("\n", "\n\n")])
@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_only_the_spoken_words_are_read(tmp_path, text, encoding, end):
    assert cues_of(tmp_path, text.replace("\n", end), encoding) == CUES


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (SRT.replace("01:02:03,500", "01:02:0x,500"), 7),
        (SRT.replace("500 --> ", "500 -> "), 7),
        (SRT.replace("01:02:04", "01:02:01"), 7),
        (SRT.replace("01:02:04", "01:62:04"), 7),
        (SRT.replace("01:02:03,500 --> 01:02:04,000  X1:0 X2:9\n", ""), 7),
        (SRT[: SRT.index("03,500")], 7),
        (VTT.replace("--> 00:00.900", "-->"), 8),
        ("<html>Not found</html>", 1),
    ],
)
def test_a_broken_file_is_reported_with_its_line(tmp_path, text, line):
    with pytest.raises(InputError, match=rf"a\.srt, line {line}: "):
        cues_of(tmp_path, text)


@pytest.mark.parametrize("times", ["00:00:01,5 --> 00:00:03,0", "0:01.500 --> 0:03"])
def test_times_may_lack_digits_and_parts(tmp_path, times):
    assert cues_of(tmp_path, f"1\n{times}\nsea\n") == [(1.5, 3, ["sea"])]


def test_rolling_captions_say_each_word_once(tmp_path):
    shown = {
        (0, 1): "one two",
        (1, 2): "one two\nthree",
        (2, 3): "three",
        (3, 4): "three four",
        (6, 7): "three four",
    }
    text = "".join(f"0:0{a}.0 --> 0:0{b}.0\n{words}\n\n" for (a, b), words in shown.items())
    cues = unrolled(cues_of(tmp_path, text))
    said = words_within(cues, [(0, 5), (2, 3), (4, 6), (5, 9)])
    assert said == ["one two three four", "three", "", "three four"]


def test_subtitles_go_to_their_own_video_with_the_best_first(tmp_path):
    own = ["a.SRT", "a.en-US.vtt", "a.de.srt", "a.en.forced.srt"]
    for name in [*own, "a.mp4", "a.two.mp4", "a.two.srt", "ab.srt", "a.part2.srt"]:
        (tmp_path / name).touch()
    found = subtitles_beside(tmp_path / "a.mp4", subtitles_by_owner(tmp_path))
    assert [path.name for path in found] == own


def test_every_sample_is_read(shared_data):
    folder = shared_data / "text/subtitles"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        cues = read_cues(folder / name)
        assert len(cues) == expected["timing_lines"], name
        assert cues == read_cues(folder / name, expected["encoding"]), name
