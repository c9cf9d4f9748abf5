"""Find the folders that a catalogue's photos lie in on this computer."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from topicgrove.errors import InputError, warn
from topicgrove.readers.files.paths import absolute

_SAMPLE = 20


def find_roots(
    catalogue: Path, stated: Mapping[int, list[str]], files: Mapping[int, list[str]], strict: bool
) -> dict[int, str]:
    """Return the folder of each root that has `files`, given the places where it may be.

    A root that is not found keeps its first place, so that its photos stay items.
    """
    found = {root: _find(absolute(catalogue), stated[root], files[root]) for root in files}
    if lost := [stated[root][0] for root, folder in found.items() if folder is None]:
        problem = (
            f"{catalogue}: the photos in {', '.join(map(repr, lost))} are not found. Connect "
            "or mount that disk, or show the catalogue's program where the folder is now."
        )
        if strict or len(lost) == len(found):
            raise InputError(problem)
        warn(f"{problem} Their items are kept, without pictures.")
    return {root: folder or stated[root][0] for root, folder in found.items()}


def _find(catalogue: Path, stated: list[str], files: list[str]) -> str | None:
    """An unmounted disk leaves an empty folder, so a root is known by its files."""

    def present(folder: str, names: Sequence[str]) -> Iterator[bool]:
        return (os.path.isfile(f"{folder}/{name}") for name in names)  # noqa: PTH113

    for folder in filter(os.path.isdir, filter(os.path.isabs, stated)):
        if any(present(folder, files)):
            return os.path.normpath(folder)
    # The catalogue may have moved along with its photos, also from another system.
    parts = stated[0].strip("/").split("/")
    tails = ["/".join(parts[at:]) for at in range(len(parts))]
    guesses = [f"{above}/{tail}" for above in catalogue.parents for tail in tails]
    sample = files[:: len(files) // _SAMPLE + 1]
    for folder in filter(os.path.isdir, [*guesses, str(catalogue.parent)]):
        if 2 * sum(present(folder, sample)) > len(sample):
            return str(Path(folder))
    return None
