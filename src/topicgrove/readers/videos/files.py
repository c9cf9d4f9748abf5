"""Tell videos by their names, and find the subtitles that lie beside them."""

import re
from collections import defaultdict
from pathlib import Path
from unicodedata import normalize

from topicgrove.readers.files.folders import names_in

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".ogv", ".mpg"),
    *(".mpeg", ".vob", ".m2ts", ".mts", ".ts", ".3gp", ".3g2", ".mxf", ".dv", ".rm", ".y4m"),
)
SUBTITLE_SUFFIXES = (".srt", ".vtt")

_MARK = re.compile(r"[a-z]{2,3}([-_]\w{2,8}){0,2}|forced|default|english")  # As in a.en-US.sdh.srt.


def is_video(name: str) -> bool:
    return name.lower().endswith(VIDEO_SUFFIXES)


def is_surely_video(name: str) -> bool:
    """Return whether a name is a video's, and not TypeScript's. Cameras write .MTS."""
    return is_video(name) and not name.endswith((".ts", ".mts"))


def subtitles_beside(video: Path, owned: dict[str, list[str]]) -> list[Path]:
    """List a video's subtitle files: one that names no language, English, then by name."""
    stem = _plain(video.stem)

    def rank(name: str) -> tuple[bool, bool, bool, str]:
        marks = _plain(name)[len(stem) :].removeprefix(_plain(video.suffix)).split(".")[1:-1]
        english = any(re.match(r"(en|eng|english)\b", mark) for mark in marks)
        return "forced" in marks, bool(marks), not english, name

    names = {*owned.get(stem, ()), *owned.get(_plain(video.name), ())}
    return [video.parent / name for name in sorted(names, key=rank)]


def subtitles_by_owner(folder: Path) -> dict[str, list[str]]:
    """Subtitle files by the name or the stem of their video."""
    names = names_in(folder)
    stems = {_plain(name).rpartition(".")[0] for name in names if is_video(name)}
    owned = defaultdict(list)
    for name in names:
        if name.lower().endswith(SUBTITLE_SUFFIXES):
            owner = _plain(name).rpartition(".")[0]
            owned[owner].append(name)
            while owner not in stems and _MARK.fullmatch((parts := owner.rpartition("."))[2]):
                owned[owner := parts[0]].append(name)
    return owned


def _plain(name: str) -> str:
    return normalize("NFC", name).lower()
