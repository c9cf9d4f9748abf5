"""A small library whose photos' colours and keywords follow their subjects."""

import hashlib

import numpy as np
from photo_files import packet, picture, write
from PIL import Image

import topicgrove as tg

SUBJECTS = {
    "sea": ((30, 60, 200), "sea wave sail"),
    "wood": ((30, 150, 40), "tree moss fern"),
    "fire": ((220, 60, 20), "fire ember smoke"),
    "snow": ((235, 235, 235), "snow ski frost"),
}


def photo(subject, number, tags=None, when=None, degrees=None, hierarchy=()):
    """Return a JPEG. Two with different numbers are no copies of one another."""
    colour, words = SUBJECTS[subject]
    random = np.random.default_rng([list(SUBJECTS).index(subject), number])
    cells = random.normal(colour, 35, (8, 8, 3)).clip(0, 255).astype(np.uint8)
    exif = Image.Exif()
    if when:
        exif.get_ifd(0x8769)[0x9003] = when.replace("-", ":")
    if degrees:
        north, east = degrees
        position = ["NS"[north < 0], (abs(north), 0.0, 0.0), "EW"[east < 0], (abs(east), 0.0, 0.0)]
        exif.get_ifd(0x8825).update(enumerate(position, 1))
    xmp = packet(words.split() if tags is None else tags, hierarchy)
    image = Image.fromarray(cells).resize((64, 64), Image.Resampling.NEAREST)
    return picture("jpg", image, xmp=xmp, exif=exif, quality=90)


def stock(folder, subjects=("sea", "wood", "fire"), numbers=range(10)):
    return write(folder, {f"{s}/{s}{n}.jpg": photo(s, n) for s in subjects for n in numbers})


def fit(source, kind=tg.HSymCorrLDA, **settings):
    usual = {"depth": 3, "n_chains": 1} if kind is tg.HSymCorrLDA else {}
    model = kind(max_iter=4, n_jobs=1, **usual | settings)
    return model.fit(tg.read(source, features="color", codebook_size=32))


def leaves(model):
    """Return each item's leaf, by its id."""
    return dict(zip(model.items_.ids, model.paths_[:, -1].tolist(), strict=True))


def digests(folder):
    """Return a hash of each file's bytes, by its path in the folder."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {p.relative_to(folder).as_posix(): hashlib.sha1(p.read_bytes()).digest() for p in files}
