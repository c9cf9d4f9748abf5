"""The folders that a collection's files lie in."""

import re
from itertools import takewhile

from topicgrove.data.collection import ABSOLUTE, Collection


def item_folders(items: Collection) -> list[tuple[str, ...]]:
    """Return the names of the folders above each item's picture, from the top down.

    Absolute paths lose the folders that they all share, such as a user's home.
    """
    paths = [path or "" for path in items.pictures or [None] * len(items)]
    folders = {path: tuple(re.split("/|::", path)[:-1]) for path in paths}
    absolute = [path for path in folders if ABSOLUTE.match(path)]
    levels = zip(*(folders[path] for path in absolute), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    folders |= {path: folders[path][shared:] for path in absolute}
    return [folders[path] for path in paths]
