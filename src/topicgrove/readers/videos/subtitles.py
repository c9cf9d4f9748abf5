"""Read SubRip and WebVTT files, and find the words that are said in a stretch of time.

FFmpeg reads a video's own tracks, but not these files. Without any error, it takes a broken timing
line for speech, reads `01,5` as 1.005 seconds, and drops cues whose times lack a part.
"""

import html
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from topicgrove.errors import InputError
from topicgrove.readers.files.lines import text_lines

MAX_SUBTITLE_CHARACTERS = 50_000_000

_TIME = r"(?:(\d{1,4}):)?([0-5]?\d):([0-5]?\d)([,.]\d{1,6})?"
_TIMING = re.compile(rf"{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_LIKE_TIMING = re.compile(
    r"\S{0,9}\d:\S{1,20}\s{0,9}[-–—]{1,3} ?>|\d\d:\d\d:\d\d[,.]\d{3}|-->\s*\d"
)
_NOT_SPOKEN = re.compile(r"(WEBVTT|NOTE)(\s.*)?|STYLE|REGION")
_MARKUP = re.compile(
    r"<rt>[^<]{0,200}</rt>|</?[A-Za-z][^<>]{0,200}>|<[\d:.]{5,15}>|\{(?:\\|[A-Za-z]:)[^{}]{0,200}\}"
)
_BREAK = re.compile(r"\\[Nn]|<br ?/?>|\n")
_ROLLING_GAP = 0.05  # Seconds. A longer pause means that the words are said again.
_MOST_ROLLED = 8  # Lines.


class Cue(NamedTuple):
    start: float
    end: float
    lines: list[str]


def read_cues(path: Path, encoding: str | None = None) -> list[Cue]:
    """Return a cue for each timing line, without markup."""
    lines, size = [], 0
    for line in text_lines(path, encoding):
        if (size := size + len(line)) > MAX_SUBTITLE_CHARACTERS:
            raise InputError(f"{path} has over {MAX_SUBTITLE_CHARACTERS:,} characters. Remove it.")
        lines.append(line.strip().strip("\x1a"))
    filled = [at for at, line in enumerate(lines) if line]
    is_vtt = bool(filled) and lines[filled[0]].startswith("WEBVTT")
    cues: list[Cue] = []
    spoken, after_timing = True, False
    for at, following in zip(filled, [*filled[1:], None], strict=False):
        line, place, opens = lines[at], f"{path}, line {at + 1}", at == 0 or not lines[at - 1]
        is_last = following is not None and _TIMING.fullmatch(lines[following])
        if timing := _TIMING.fullmatch(line):
            parts = [float(part.replace(",", ".")) for part in timing.groups("0")]
            start, end = (np.reshape(parts, (2, 4)) @ (3600, 60, 1, 1)).round(3).tolist()
            if end < start:
                raise InputError(f"{place}: the subtitle ends before it starts. Correct its times.")
            cues.append(Cue(start, end, []))
            spoken = True
        elif _LIKE_TIMING.match(line):
            raise _no_timing(place, line)
        elif is_vtt and opens and _NOT_SPOKEN.fullmatch(line):
            spoken = False
        elif is_last and (
            (is_vtt and opens and following == at + 1)
            or (line.isdecimal() and (opens or line == str(len(cues) + 1)))
        ):
            pass  # The next cue's name or number.
        elif opens and line.isdecimal() and not after_timing and following is not None:
            raise _no_timing(f"{path}, line {following + 1}", lines[following])
        elif spoken and not cues:
            raise _no_timing(place, line)
        elif spoken:
            cues[-1].lines.extend(plain_lines(line))
        after_timing = timing is not None
    return cues


def plain_lines(text: str) -> list[str]:
    lines = (_MARKUP.sub("", line).replace("\\h", " ") for line in _BREAK.split(text))
    return [plain for line in lines if (plain := " ".join(html.unescape(line).split()))]


def unrolled(cues: Iterable[Cue]) -> list[Cue]:
    """Sort cues by time, and drop the words that a rolling caption keeps from the cue before."""
    result: list[Cue] = []
    before = None
    for cue in sorted((cue for cue in cues if cue.lines), key=lambda cue: cue.start):
        text = " ".join(cue.lines)
        if before and cue.start <= before.end + _ROLLING_GAP:
            shown = before.lines[-_MOST_ROLLED:]
            tails = (" ".join([*shown[first:], ""]) for first in range(len(shown)))
            text = text[next((len(tail) for tail in tails if f"{text} ".startswith(tail)), 0) :]
        if text:
            result.append(cue._replace(lines=[text]))
        else:
            result[-1] = result[-1]._replace(end=max(result[-1].end, cue.end))
        before = cue
    return result


def words_within(cues: Sequence[Cue], spans: Iterable[tuple[float, float]]) -> list[str]:
    """Return, for each span, the text of the cues that overlap it."""
    starts, ends = np.array([cue[:2] for cue in cues]).reshape(-1, 2).T
    overlapping = (np.flatnonzero((starts < end) & (ends > start)) for start, end in spans)
    return [" ".join(line for at in own.tolist() for line in cues[at].lines) for own in overlapping]


def _no_timing(place: str, line: str) -> InputError:
    form = "Write them as 00:01:02.500 --> 00:01:04.000."
    return InputError(f"{place}: {line!r:.60} stands where a subtitle's times should. {form}")
