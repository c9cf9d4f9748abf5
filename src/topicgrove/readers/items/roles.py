"""Decide which column plays which role."""

from dataclasses import dataclass
from difflib import get_close_matches

from topicgrove.data.options import Columns
from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.items.vector_columns import vector_columns
from topicgrove.readers.table import DEFAULTS, Table
from topicgrove.readers.videos.files import is_audio, is_video


@dataclass(frozen=True)
class Roles:
    """Column names. `tags` and `text` map each mode's name to its column."""

    image: str | None
    video: str | None
    tags: dict[str, str]
    text: dict[str, str]
    id: str | None
    label: str | None
    time: str | None
    language: str | None
    vectors: dict[str, int]  # Each mode's name, and its column's position.
    others: tuple[str, ...]  # The columns without a role.


def choose_roles(table: Table, asked: Columns, earlier: Columns | None, has_vectors: bool) -> Roles:
    """Give each role the column asked for, which must exist, else an earlier or a usual one."""
    taken: dict[int | None, str] = {}
    for role in DEFAULTS:
        for name in _names(asked, role) or ():
            table.require(name, role)
            other = taken.setdefault(table.find(name), role)
            if other != role and {role, other} & {"tags", "text"}:
                raise InputError(
                    f"The column {name!r} of {table.source} is given to both "
                    f"{table.option(other)} and {table.option(role)}. Give it to one of them."
                )

    def free(names: tuple[str, ...]) -> list[str]:
        return [name for name in names if table.has(name) and table.find(name) not in taken]

    found = {role: _names(asked, role) for role in DEFAULTS}
    for role in DEFAULTS:  # The earlier columns go first: they may bear another role's usual name.
        if found[role] is None and (names := free(_names(earlier, role) or ())):
            found[role] = tuple(names)
            taken.update(dict.fromkeys(map(table.find, names), role))
    for role, usual in DEFAULTS.items():
        if found[role] is None and _names(earlier, role) != ():
            found[role] = tuple(free(usual))
    if asked.video is None:
        found["video"] = tuple(name for name in found["video"] or () if _names_videos(table, name))

    used = {table.find(name) for names in found.values() for name in names or ()}
    unused = {at: title for at, title in enumerate(table.header) if at not in used}
    vectors = vector_columns(table, unused)
    modes = {
        role: _name_modes(table, found[role] or (), _names(earlier, role), role)
        for role in ("tags", "text")
    }
    single = {role: next(iter(found[role] or ()), None) for role in DEFAULTS if role not in modes}
    others = tuple(title for at, title in unused.items() if title and at not in vectors.values())
    roles = Roles(**single, tags=modes["tags"], text=modes["text"], vectors=vectors, others=others)
    if not (roles.image or roles.video or roles.tags or roles.text or roles.vectors or has_vectors):
        cure = "Name one with --image, --tags or --text, or give --embedding or --counts."
        if table.layout == "data frame":
            cure = (
                "Rename one to 'text', 'tags' or 'image', or name it as in "
                "`topicgrove.read(frame, text='COLUMN')`, with `text`, `tags` or `image`."
            )
        raise InputError(
            f"{table.source} has no column of pictures, tags or text under "
            f"{'a name that the model knows' if earlier else 'a usual name'}. Its columns are "
            f"{listed(table.header)}. {cure}"
        )
    for role, columns in modes.items():
        if clash := next((name for name in columns if name in table.modes), None):
            raise InputError(
                f"{table.source}: {clash!r} is both a column of {role} and a mode of counts or "
                f"vectors. Give that another name, or leave the column out with --{role} ''."
            )
    if earlier is None and roles.language and not roles.text:
        raise InputError(
            f"{table.source} has no column of text under a usual name to split by language. "
            f"Its columns are {listed(table.header)}. Name one with {table.option('text')}."
        )
    if earlier and earlier.language and roles.text and not roles.language:
        raise InputError(
            f"{table.source} has no column {earlier.language!r}, and the model has a mode for each "
            f"language. Add that column, or name another with {table.option('language')}."
        )
    for role in ("image", "tags", "text", "label", "time"):
        if earlier is None and not found[role] and _names(asked, role) is None:
            _mention_near_miss(table, list(unused.values()), role)
    return roles


def named_columns(columns: Columns | None) -> tuple[str, ...]:
    """Return the named columns that help to find a table's header."""
    roles = ("image", "video", "tags", "text", "id", "label")
    return tuple(name for role in roles for name in _names(columns, role) or () if name)


def _names(columns: Columns | None, role: str) -> tuple[str, ...] | None:
    value = getattr(columns, role, None)
    if role == "video" and value == "":
        return ()
    return (value,) if isinstance(value, str) else value


def _names_videos(table: Table, column: str) -> bool:
    """Return whether a column names video files. One called `video` may hold ids or URLs."""
    cells = table.values(table.find(column) or 0)
    names = (cell.strip() for cell in cells if isinstance(cell, str) and "://" not in cell)
    return any(is_video(name) or is_audio(name) for name in names)


def _name_modes(
    table: Table, columns: tuple[str, ...], known: tuple[str, ...] | None, role: str
) -> dict[str, str]:
    """Name each mode after its column, unless a new column stands in for one of a model's."""
    columns = tuple({table.find(name): name for name in columns}.values())
    if known is None:
        return {name: name for name in columns}
    spelled = {table.find(name): name for name in known if table.has(name)}
    modes = {spelled[at]: name for name in columns if (at := table.find(name)) in spelled}
    new = [name for name in columns if name not in modes.values()]
    lacking = [name for name in known if name not in modes]
    if len(new) == len(lacking) == 1:
        modes[lacking[0]] = new[0]
    elif new:
        warn(
            f"{table.source}: the model has no mode for {listed(new)}, so that is left out. "
            f"Its {table.option(role)} columns were: {listed(known) or 'none'}."
        )
    return modes


def _mention_near_miss(table: Table, unused: list[str], role: str) -> None:
    for title in unused:
        if get_close_matches(title.strip().lower(), DEFAULTS[role], cutoff=0.85):
            cure = f"To use it, give {table.option(role)}."
            warn(f"{table.source}: the column {title!r} is not read. {cure}")
