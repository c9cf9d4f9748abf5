"""Read a folder of pictures, or one picture, as a table."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.files.encodings import named_encoding
from topicgrove.readers.files.folder_names import labels_and_splits
from topicgrove.readers.files.folders import walk, warn_of_skipped
from topicgrove.readers.layout import Hints
from topicgrove.readers.photos.files import Photo, group, is_picture, photo_of
from topicgrove.readers.photos.metadata import PLACES, Metadata, read_metadata
from topicgrove.readers.photos.text_files import are_captions
from topicgrove.readers.photos.xmp import Levels, merged
from topicgrove.readers.table import Table, filled
from topicgrove.readers.tables.layouts import is_table
from topicgrove.readers.videos.files import is_surely_video
from topicgrove.readers.words.tags import (
    choose_separator,
    name_of,
    parse_lists,
    tag_of,
    written_tags,
)

_TXT = "txt"  # The column that holds the .txt files as they are, if an option names it.
_MOST_NAMED = 5


def read_photos(source: Path, hints: Hints) -> Table:
    if not source.is_dir():
        return _read(source, source.parent, {source.name: photo_of(source)}, {}, hints)
    photos, skipped = _find(source)
    return _read(source, source, {photo.pictures[0]: photo for photo in photos}, skipped, hints)


def read_chosen_photos(pattern: Path, root: Path, names: list[str], hints: Hints) -> Table:
    """Those of a folder's shots that have a file among `names`."""
    chosen = set(names)
    photos = [photo for photo in group(walk(root)[0]) if chosen.intersection(photo.pictures)]
    if not photos:
        raise InputError(f"{pattern} matches no pictures. Check the path.")
    return _read(pattern, root, {photo.pictures[0]: photo for photo in photos}, {}, hints)


def _read(
    source: Path, root: Path, by_path: dict[str, Photo], skipped: dict[str, list[str]], hints: Hints
) -> Table:
    paths, photos = list(by_path), list(by_path.values())
    encoding = None if hints.encoding is None else named_encoding(hints.encoding)
    known = [read_metadata(root, photo, encoding) for photo in photos]
    if problems := {name: text for each in known for name, text in each.problems.items()}:
        _report(source, list(problems.values()), hints.strict)
        skipped["unreadable, wholly or in part"] = list(problems)
    keywords = [each.keywords() for each in known]
    captions = [each.caption() for each in known]
    texts = ["\n".join(dict.fromkeys(each.texts)) or None for each in known]
    columns: dict[str, Sequence[Any]] = {"image": paths}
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
            typed, separator = _split_texts(texts, source, hints.tag_separator)
            keywords = [merged((*own, *more)) for own, more in zip(keywords, typed, strict=True)]
            details[".txt files"] += f", split at each {name_of(separator)}" if separator else ""
        else:  # They are split as any column is, so that --tag-separator has its say.
            columns["tags"] = texts
    columns.setdefault("tags", [_levels(each) or None for each in keywords])
    labels, splits = labels_and_splits(paths)
    times = [each.time() for each in known]
    columns |= {"text": captions, "label": labels, "time": times, "split": splits}
    if any(labels):
        details["labels"] = f"the names of {len(set(labels) - {None}):,} sub-folders"
    if any(splits):
        details["splits"] = f"the sub-folders {listed(sorted(set(filter(None, splits))))}"
    if any(times):
        details["times"] = f"{_count(times)}, from EXIF or XMP"
    return Table.of(
        source,
        root,
        filled(columns),
        details=details,
        skipped=skipped,
        hierarchies=_hierarchies(keywords),
    )


def _find(folder: Path) -> tuple[list[Photo], dict[str, list[str]]]:
    paths, skipped = walk(folder)
    photos = group(paths)
    if not photos:
        raise InputError(f"{folder} holds no pictures. Check the path, or give another --format.")
    warn_of_skipped(folder, skipped)
    used = {name for photo in photos for name in (*photo.sidecars, *photo.texts, *photo.companions)}
    others = [path for path in paths if path not in used and not is_picture(path)]
    for path in others:
        lone = path.lower().endswith((".xmp", ".txt"))
        reason = "sidecars and texts with no picture" if lone else "files that are no pictures"
        skipped.setdefault(reason, []).append(path)
    if videos := list(filter(is_surely_video, others)):
        warn(
            f"{folder} is read as a folder of pictures, without its videos: "
            f"{listed(videos, _MOST_NAMED)}. To read those instead, give --format videos."
        )
    top = [folder / path for path in others if "/" not in path]
    if found := list(filter(is_table, top)):
        warn(
            f"{folder} is read as a folder of pictures, without the table {found[0].name}. "
            f"To read the table, give {found[0]} as the source."
        )
    elif (lone_texts := sum(path.lower().endswith(".txt") for path in others)) > len(photos):
        warn(
            f"{folder} is read as a folder of pictures, without {lone_texts:,} .txt files that "
            "have no picture. To read those, give --format texts."
        )
    return photos, skipped


def _report(source: Path, problems: list[str], strict: bool) -> None:
    if strict:
        raise InputError(f"{source}: {problems[0]} To go on without it, leave out --strict.")
    more = len(problems) - _MOST_NAMED
    warn(
        f"{source}: keywords may be missing, but the items are kept. "
        + " ".join(problems[:_MOST_NAMED])
        + (
            f" And {more:,} more files, which `topicgrove inspect --json` lists."
            if more > 0
            else ""
        )
    )


def _split_texts(
    texts: list[str | None], source: Path, asked: str | None
) -> tuple[list[list[Levels]], str]:
    cells = parse_lists(list(texts))
    separator = asked or choose_separator(
        cells, f"{source}: the column {_TXT!r} of .txt files", None
    )
    tags = ([" ".join(part.split()) for part in written_tags(cell, separator)] for cell in cells)
    return [[(tag,) for tag in each if tag] for each in tags], separator


def _levels(keywords: Iterable[Levels]) -> list[str]:
    """Every level once, since some programs write a keyword's parents out and some do not."""
    return list({tag_of(level): level for levels in keywords for level in levels}.values())


def _hierarchies(keywords: Iterable[Iterable[Levels]]) -> dict[str, Levels]:
    """Each tag's commonest path. One with parents goes before a plain spelling."""
    counts = Counter(
        levels[: depth + 1] for each in keywords for levels in each for depth in range(len(levels))
    )
    paths: dict[str, list[Levels]] = defaultdict(list)
    for levels in counts:
        paths[tag_of(levels[-1])].append(levels)
    return {
        tag: min(paths[tag], key=lambda levels: (len(levels) == 1, -counts[levels], levels))
        for tag in sorted(paths)
    }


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
