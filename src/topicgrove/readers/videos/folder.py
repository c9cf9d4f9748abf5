"""Read a folder of videos, or one video, as a table with a row for each."""

from dataclasses import replace
from pathlib import Path

from topicgrove.errors import InputError
from topicgrove.readers.files.folder_names import labels_and_splits
from topicgrove.readers.files.folders import holds, walk, warn_of_skipped
from topicgrove.readers.table import Hints, Table, filled
from topicgrove.readers.tables.layouts import warn_of_table
from topicgrove.readers.videos.files import SUBTITLE_SUFFIXES, is_surely_video, is_video


def is_videos(path: Path) -> bool:
    return holds(path, is_surely_video) if path.is_dir() else is_video(path.name)


def read_videos(source: Path, hints: Hints) -> Table:
    if not source.is_dir():
        return Table.of(source, source.parent, {"video": [source.name]})
    paths, skipped = walk(source)
    warn_of_skipped(source, skipped)
    others = [p for p in paths if not (is_video(p) or p.lower().endswith(SUBTITLE_SUFFIXES))]
    skipped["files that are no videos"] = others
    # Downloaders leave a .json beside each video.
    warn_of_table(source, "videos", (path for path in others if not path.endswith(".json")))
    return replace(read_chosen(source, source, paths, hints), skipped=skipped)


def read_chosen(source: Path, root: Path, paths: list[str], hints: Hints) -> Table:
    if not (videos := list(filter(is_video, paths))):
        raise InputError(f"{source} holds no videos. Check the path, or give another --format.")
    labels, splits = labels_and_splits(videos)
    return Table.of(source, root, filled({"video": videos, "label": labels, "split": splits}))
