"""This package's layouts, the most particular first."""

from pathlib import Path

from topicgrove.readers.files.folders import holds
from topicgrove.readers.layout import Layout
from topicgrove.readers.photos.files import is_picture
from topicgrove.readers.photos.folder import read_chosen_photos, read_photos


def _is_photos(path: Path) -> bool:
    return holds(path, is_picture) if path.is_dir() else is_picture(path.name) and path.is_file()


LAYOUTS: tuple[Layout, ...] = (Layout("photos", _is_photos, read_photos, read_chosen_photos),)
