"""Read a folder of pictures, or one picture, as a table."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.files.encodings import named_encoding, warn_of_western
from topicgrove.readers.files.folder_names import labels_and_splits
from topicgrove.readers.files.folders import holds, walk, warn_of_skipped
from topicgrove.readers.photos.files import Photo, group, is_picture, photo_of
from topicgrove.readers.photos.keywords import all_levels, hierarchies_of, merged, tags_of
from topicgrove.readers.photos.metadata import PLACES, Metadata
from topicgrove.readers.photos.precedence import rating_from, text_from, time_from
from topicgrove.readers.photos.text_files import are_captions, keywords_in
from topicgrove.readers.stamps import stamp
from topicgrove.readers.table import Hints, Table, filled
from topicgrove.readers.tables.layouts import warn_of_table
from topicgrove.readers.videos.files import is_surely_video
from topicgrove.readers.words.tags import name_of

_TXT = "txt"  # The column that holds the .txt files as they are, if an option names it.
_MOST_NAMED = 5
_OTHER_FORMATS = re.compile(
    r"\.(jxl|jxr|wdp|jp2|j2[kc]|jp[fx]|ps[db]|xcf|kra|exr|hdr|tga|pcx|dds|qoi|svg|eps|mpo|jps|jif"
    r"|pnm|pam|pfm|apng|heics|avifs|insp|dcm|fits|x3f|raw|fff|gpr|ori|k25|dcs|pcd|pict?)$",
    re.IGNORECASE,
)


def is_photos(path: Path) -> bool:
    return holds(path, is_picture) if path.is_dir() else is_picture(path.name) and path.is_file()


def read_photos(source: Path, hints: Hints) -> Table:
    if not source.is_dir():
        return _read(source, source.parent, {source.name: photo_of(source)}, {}, hints)
    paths, skipped = walk(source)
    whole = stamp(source, paths, with_names=True)  # Before any file is read, which may then change.
    photos, videos = _find(source, paths, skipped, hints.videos)
    by_path = {photo.pictures[0]: photo for photo in photos} | {path: Photo([]) for path in videos}
    return replace(_read(source, source, by_path, skipped, hints), stamp=whole)


def read_chosen(pattern: Path, root: Path, names: list[str], hints: Hints) -> Table:
    """Read those of a folder's photos that have a file among `names`."""
    chosen = set(names)
    photos = [photo for photo in group(walk(root)[0]) if chosen.intersection(photo.pictures)]
    if not photos:
        raise InputError(f"{pattern} matches no pictures. Check the path.")
    return _read(pattern, root, {photo.pictures[0]: photo for photo in photos}, {}, hints)


def _read(
    source: Path, root: Path, by_path: dict[str, Photo], skipped: dict[str, list[str]], hints: Hints
) -> Table:
    """A video stands in `by_path` as a photo without files."""
    paths, photos = list(by_path), [photo for photo in by_path.values() if photo.pictures]
    stamps = [stamp(root, photo.files or [path]) for path, photo in by_path.items()]
    encoding = None if hints.encoding is None else named_encoding(hints.encoding)
    known = [
        Metadata(root, Photo([]) if (path, own) in hints.unchanged else photo, encoding)
        for (path, photo), own in zip(by_path.items(), stamps, strict=True)
    ]
    if problems := _report(source, known, hints.strict):
        skipped["unreadable, wholly or in part"] = problems
    warn_of_western([path for path, each in zip(paths, known, strict=True) if each.is_western])
    keywords = [each.keywords() for each in known]
    captions, times = ([each.get(pick) for each in known] for pick in (text_from, time_from))
    texts = ["\n".join(dict.fromkeys(each.texts)) or None for each in known]
    columns: dict[str, Sequence[Any]] = {
        "image": [path if photo.pictures else None for path, photo in by_path.items()],
        "video": [None if photo.pictures else path for path, photo in by_path.items()],
    }
    details = {"pictures": _count_pictures(photos), "keywords": _count_keywords(known)}

    if any(name.strip().lower() == _TXT for name in hints.columns):
        columns[_TXT] = texts
    elif any(texts) and are_captions(filter(None, texts)):
        pairs = zip(texts, captions, strict=True)
        captions = ["\n".join(dict.fromkeys(filter(None, pair))) or None for pair in pairs]
        details[".txt files"] = f"{_count(texts)}, read as captions (--tags {_TXT} reads tags)"
    elif any(texts):
        details[".txt files"] = f"{_count(texts)}, read as tags (--text {_TXT} reads captions)"
        if any(keywords):
            column = f"{source}: the column {_TXT!r} of .txt files"
            typed, separator = keywords_in(texts, column, hints.tag_separator)
            keywords = [merged((*own, *more)) for own, more in zip(keywords, typed, strict=True)]
            details[".txt files"] += f", split at each {name_of(separator)}" if separator else ""
        else:  # They are split as any column is, so that --tag-separator has its say.
            columns["tags"] = texts
    columns.setdefault("tags", [all_levels(each) or None for each in keywords])
    labels, splits = labels_and_splits(paths)
    columns |= {"text": captions, "label": labels, "time": times, "split": splits}
    columns["rating"] = [each.get(rating_from) for each in known]
    if any(labels):
        details["labels"] = f"the names of {len(set(labels) - {None}):,} sub-folders"
    if any(splits):
        details["splits"] = f"the sub-folders {listed(sorted(set(filter(None, splits))))}"
    if any(times):
        details["times"] = f"{_count(times)}, from the photos' metadata"
    table = Table.of(source, root, filled(columns), lines=paths, details=details, skipped=skipped)
    return replace(
        table,
        hierarchies=hierarchies_of(keywords),
        locations=[each.location() for each in known],
        people=frozenset(tags_of(name for each in known for name in each.own("faces"))),
        stamps=stamps,
    )


def _find(
    folder: Path, paths: list[str], skipped: dict[str, list[str]], with_videos: bool
) -> tuple[list[Photo], list[str]]:
    """Return the photos and the videos among the paths, and add the other files to `skipped`."""
    photos = group(paths)
    if not photos:
        raise InputError(f"{folder} holds no pictures. Check the path, or give another --format.")
    warn_of_skipped(folder, skipped)
    used = {n for p in photos for n in (*p.sidecars, *p.texts, *p.companions, *p.records)}
    others = [path for path in paths if path not in used and not is_picture(path)]
    videos = list(filter(is_surely_video, others))
    if with_videos:
        others = [path for path in others if not is_surely_video(path)]
    if unread := list(filter(_OTHER_FORMATS.search, others)):
        warn(
            f"{folder} has pictures in formats that are not read: {listed(unread, _MOST_NAMED)}. "
            "Export them as JPEG, PNG or TIFF."
        )
    for path in others:
        lone = path.lower().endswith((".xmp", ".txt"))
        reason = "sidecars and texts with no picture" if lone else "files that are no pictures"
        skipped.setdefault(reason, []).append(path)
    if videos and not with_videos:
        warn(
            f"{folder} is read as a folder of pictures, without its videos: "
            f"{listed(videos, _MOST_NAMED)}. To read those too, give --videos; to read them alone, "
            "--format videos."
        )
    lone_texts = sum(path.lower().endswith(".txt") for path in others)
    if any(photo.records for photo in photos):  # An album's metadata.json is no table.
        others = [path for path in others if not path.endswith(".json")]
    if not warn_of_table(folder, "pictures", others) and lone_texts > len(photos):
        warn(
            f"{folder} is read as a folder of pictures, without {lone_texts:,} .txt files that "
            "have no picture. To read those, give --format texts."
        )
    return photos, videos if with_videos else []


def _report(source: Path, known: list[Metadata], strict: bool) -> list[str]:
    """Return the files with problems. A broken picture gets its warning when it is decoded."""
    problems = {name: text for each in known for name, text in each.problems.items()}
    if strict and problems:
        first = next(iter(problems.values()))
        raise InputError(f"{source}: {first} To go on without it, leave out --strict.")
    if told := [t for each in known for name, t in each.problems.items() if name != each.broken]:
        more = len(told) - _MOST_NAMED
        rest = f" And {more:,} more files, which `topicgrove inspect --json` lists." * (more > 0)
        named = " ".join(told[:_MOST_NAMED])
        warn(f"{source}: keywords may be missing, but the items are kept. {named}{rest}")
    return list(problems)


def _count(cells: Iterable[object]) -> str:
    return f"{sum(map(bool, cells)):,}"


def _count_pictures(photos: list[Photo]) -> str:
    joined = sum(len(photo.pictures) + len(photo.companions) - 1 for photo in photos)
    more = f", with {joined:,} more RAW, HEIC or Live Photo files of the same shots"
    return f"{len(photos):,}{more if joined else ''}"


def _count_keywords(known: list[Metadata]) -> str:
    counts = {place: sum(len(each.own(place)) for each in known) for place in PLACES}
    found = ", ".join(f"{count:,} in {place}" for place, count in counts.items() if count)
    left_out = sum(len(each.suggested) for each in known)
    ours = f"; {left_out:,} that topicgrove suggested are left out" if left_out else ""
    return (found or "none in the photos or in sidecars") + ours
