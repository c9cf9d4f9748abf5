"""Read a folder of videos as a table with a row for each, and find the subtitles beside them."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

from topicgrove.errors import InputError
from topicgrove.readers.files.folder_names import labels_and_splits
from topicgrove.readers.files.folders import holds, names_in, walk, warn_of_skipped
from topicgrove.readers.table import Hints, Table, filled
from topicgrove.readers.tables.layouts import warn_of_table

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".ogv", ".mpg"),
    *(".mpeg", ".vob", ".m2ts", ".mts", ".ts", ".3gp", ".3g2", ".mxf", ".dv", ".rm", ".y4m"),
)
AUDIO_SUFFIXES = (
    *(".mp3", ".m4a", ".m4b", ".aac", ".wav", ".flac", ".ogg", ".oga", ".opus", ".wma", ".mka"),
    *(".aif", ".aiff", ".caf", ".amr"),
)
SUBTITLE_SUFFIXES = (".srt", ".vtt")

_MARK = re.compile(r"[a-z]{2,3}([-_]\w{2,8}){0,2}|forced|default|english")  # As in a.en-US.sdh.srt.


def is_video(name: str) -> bool:
    return name.lower().endswith(VIDEO_SUFFIXES)


def is_audio(name: str) -> bool:
    return name.lower().endswith(AUDIO_SUFFIXES)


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
    stems = {_plain(name).rpartition(".")[0] for name in names if is_video(name) or is_audio(name)}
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


def is_videos(path: Path) -> bool:
    return holds(path, is_surely_video) if path.is_dir() else is_video(path.name)


def is_recordings(path: Path) -> bool:
    """Return whether this is, or holds, a file of video or of sound."""
    return is_videos(path) or (holds(path, is_audio) if path.is_dir() else is_audio(path.name))


def read_videos(source: Path, hints: Hints) -> Table:
    if not source.is_dir():
        return Table.of(source, source.parent, {"video": [source.name]})
    paths, skipped = walk(source)
    warn_of_skipped(source, skipped)
    others = [p for p in paths if not (_is_read(p, hints) or p.lower().endswith(SUBTITLE_SUFFIXES))]
    skipped["files that are no videos"] = others
    # Downloaders leave a .json beside each video.
    warn_of_table(source, "videos", (path for path in others if not path.endswith(".json")))
    return replace(read_chosen(source, source, paths, hints), skipped=skipped)


def read_chosen(source: Path, root: Path, paths: list[str], hints: Hints) -> Table:
    if not (videos := [path for path in paths if _is_read(path, hints)]):
        cure = (
            "give --transcribe for sound" if any(map(is_audio, paths)) else "give another --format"
        )
        raise InputError(f"{source} holds no videos. Check the path, or {cure}.")
    labels, splits = labels_and_splits(videos)
    return Table.of(source, root, filled({"video": videos, "label": labels, "split": splits}))


def _is_read(path: str, hints: Hints) -> bool:
    return is_video(path) or (hints.transcribes and is_audio(path))
