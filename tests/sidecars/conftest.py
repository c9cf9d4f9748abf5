import json
import shutil
import subprocess
from dataclasses import replace

import pytest
from PIL import Image

import topicgrove as tg
from topicgrove.data.answers import Annotation

SPELLINGS = {
    "paris": ("Places", "France", "Paris"),
    "france": ("Places", "France"),
    "sky": ("Sky",),
}


class Library:
    """A folder of small pictures. Its items stand in for a model, of which only they are used."""

    def __init__(self, folder):
        self.folder = folder

    def __truediv__(self, name):
        return self.folder / name

    def add(self, *names):
        for name in names:
            Image.new("RGB", (8, 8)).save(self / name, "TIFF" if name.endswith("nef") else None)
        return self

    def read(self):
        return tg.read(self.folder)

    def tags(self):
        items = self.read()
        mode = items.token_modes.get("tags")
        rows = mode.counts.toarray() if mode else [[]] * len(items)
        return {
            id: {mode.vocabulary[at] for at, count in enumerate(row) if count}
            for id, row in zip(items.ids, rows, strict=True)
        }

    def write(self, words, items=None, **options):
        items = items or self.read()
        if isinstance(words, dict):
            words = [Annotation(id, [(w, 0.9) for w in words[id]], True) for id in words]
        return tg.write_xmp(words, replace(items, spellings=SPELLINGS), items, **options)

    def undo(self, **options):
        return tg.undo_xmp(self.read(), **options)

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir()}


@pytest.fixture
def library(tmp_path):
    (tmp_path / "photos").mkdir()
    return Library(tmp_path / "photos")


@pytest.fixture
def exiftool():
    """Run it. With -j, give what it read of each file."""
    if not shutil.which("exiftool"):
        pytest.skip("needs ExifTool")

    def run(*arguments):
        done = subprocess.run(["exiftool", *arguments], capture_output=True, check=True)
        assert not done.stderr
        return json.loads(done.stdout) if "-j" in arguments else None

    return run
