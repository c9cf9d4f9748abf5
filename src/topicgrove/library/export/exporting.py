"""`export`: carry a selection of the items into one of the forms."""

from functools import partial

from topicgrove.data.answers import field_names
from topicgrove.data.collection import Collection
from topicgrove.data.findings import FileChange
from topicgrove.errors import InputError, warn
from topicgrove.library.export import FORMS
from topicgrove.library.export.folder import Folder
from topicgrove.library.export.layouts import image_folder, nested_folders
from topicgrove.library.export.names import Names
from topicgrove.library.export.selection import Album, Selection
from topicgrove.library.sidecars.albums import write_albums
from topicgrove.library.targets import check_folder, is_in_source
from topicgrove.models import checks
from topicgrove.queries.index import Index
from topicgrove.readers.locations import holder
from topicgrove.storage.paths import StrPath
from topicgrove.storage.tables import Results

_COLUMNS = field_names(FileChange)


def export(
    index: Index,
    target: StrPath | None,
    form: str,
    selection: Selection,
    undo: bool,
    dry_run: bool,
    adds: bool = False,
) -> Results[FileChange]:
    """Make the target hold the selection, or with `undo` nothing of any export. If it `adds`,
    the items of earlier exports stay."""
    checks.one_of("form (--as)", form, FORMS)
    rows = [] if undo else selection.rows(index)
    albums = selection.albums(index, rows)
    if form == "xmp":
        if target is not None:
            warn(f"Sidecars lie beside the photos, so nothing is written to {target}.")
        ids = (index.items.ids[row] for row in rows)
        changes = write_albums(
            index.items, dict(zip(ids, _keywords(albums), strict=True)), dry_run, adds
        )
        return Results((FileChange(each.id, each.action, each.file) for each in changes), _COLUMNS)
    if target is None:
        raise InputError("An export needs a folder. Give one with -o TARGET, or give --as xmp.")
    path = check_folder(target)
    if is_in_source(path, index.items) and not undo:
        raise InputError(
            f"{target} lies in the library, where the next sync would take its files for new "
            "photos. Give a folder outside it."
        )
    folder = Folder(path, partial(_file_times, index.items))
    if adds:
        known = index.rows
        rows = sorted({*rows, *(known[id] for id in folder.ids if id in known)})
        albums = selection.albums(index, rows)
    items, names = index.items.take(rows) if rows else index.items, Names(folder.is_free)
    if undo:
        plan = []
    elif form == "imagefolder":
        plan = list(image_folder(items, albums, names))
    else:
        plan = list(nested_folders(items, albums, names, copies=form == "copies"))
    return Results(folder.update(plan, dry_run), _COLUMNS)


def _file_times(items: Collection) -> set[int]:
    files = {holder(items.root, name) for name in items.pictures or () if name}
    return {file.stat().st_mtime_ns for file in files if file.is_file()}


def _keywords(albums: list[Album]) -> list[tuple[str, ...]]:
    """Spell the albums without the marks that divide a keyword's levels, and keep them distinct."""
    spelled: dict[Album, tuple[str, ...]] = {(): ()}
    taken = set()
    for album in sorted({each[:depth] for each in albums for depth in range(1, len(each) + 1)}):
        id, name = album[-1]
        text = "".join(c if c.isprintable() and c not in "|/" else " " for c in name)
        levels = (*spelled[album[:-1]], " ".join(text.split()) or "unnamed")
        if (key := tuple(map(str.casefold, levels))) in taken:
            levels = (*levels[:-1], f"{levels[-1]} ({id})")
        taken.add(key)
        spelled[album] = levels
    return [spelled[album] for album in albums]
