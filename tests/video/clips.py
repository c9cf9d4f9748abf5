"""Make small videos whose cuts are known."""

from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

EMOJI = Path(__file__).resolve().parents[2] / "examples/openmoji/images"
SIZE = (128, 96)
RED, GREEN, BLUE = (200, 30, 30), (30, 200, 30), (30, 30, 200)


def write_video(path, frames, *, rate=10, codec="libx264", stamps=None, prepare=None):
    """`stamps` are the frames' times in milliseconds. `prepare` gets the container and the stream,
    and may return more packets."""
    import av

    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        options = {"preset": "veryfast", "threads": "1", "g": "12"}
        stream = container.add_stream(codec, rate, options if codec == "libx264" else {})
        stream.height, stream.width = frames[0].shape[:2]
        if stamps:
            stream.codec_context.time_base = Fraction(1, 1000)
        more = prepare(container, stream) if prepare else None
        for at, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            if stamps:
                frame.pts, frame.time_base = stamps[at], Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux([*stream.encode(), *(more or ())])
    return path


def plain(*colours, each=10):
    return [np.full((*SIZE[::-1], 3), colour, np.uint8) for colour in colours for _ in range(each)]


@cache
def _emoji():
    paths = sorted(EMOJI.iterdir())[::12]
    return [Image.open(path).convert("RGBA").resize((72, 72)) for path in paths]


def filmed(rng, length):
    """A shaky pan and zoom over a wall of emoji, with one that crosses it, in varying light."""
    wall = Image.new("RGB", (400, 300), tuple(rng.integers(40, 255, 3).tolist()))
    for at in rng.integers(len(_emoji()), size=40):
        wall.paste(_emoji()[at], tuple(rng.integers(-20, (360, 260)).tolist()), _emoji()[at])
    actor = _emoji()[rng.integers(len(_emoji()))].resize((48, 48))
    views = np.linspace(*rng.uniform((150, 115, 70), (250, 185, 130), (2, 3)), length)
    walk = np.linspace(*rng.uniform(-20, 100, (2, 2)), length).astype(int).tolist()
    frames = []
    for (x, y, half), place in zip(views + rng.normal(0, 1, views.shape), walk, strict=True):
        box = (x - half, y - 0.75 * half, x + half, y + 0.75 * half)
        frame = wall.resize(SIZE, Image.Resampling.BILINEAR, box)
        frame.paste(actor, tuple(place), actor)
        frames.append((np.asarray(frame) * rng.uniform(0.95, 1)).astype(np.uint8))
    return frames


def joined(pieces):
    """The frames, and the numbers of those that follow a cut."""
    cuts = np.cumsum([len(piece) for piece in pieces])[:-1]
    return [frame for piece in pieces for frame in piece], cuts.tolist()


def matches(found, true, tolerance=2):
    """How many true cuts have a found one of their own within the tolerance."""
    free = list(found)
    for cut in true:
        if near := [frame for frame in free if abs(frame - cut) <= tolerance]:
            free.remove(near[0])
    return len(found) - len(free)
