"""How many cuts are found, within 2 frames, in videos joined from pieces of the MSR-VTT clips.

The clips have cuts and fades of their own. Those are model-labelled, on contact sheets of every
large change between two frames, and no piece spans one. So each join is a cut, and nothing else is.
The thresholds were chosen on the first group of clips, and the second is the one to report.

The clips show a new picture only once or twice a second. They are joined as they are, and also
"hurried", with the repeated frames left out, which makes all motion 5 or 10 times as fast.
"""

import argparse
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

import av
import numpy as np

import topicgrove as tg

RATE, TOLERANCE = 10, 2
# Each clip's own cuts, and each step of its fades and wipes, as frame numbers.
GROUPS = {
    "tuning": {
        176: [75], 1820: [], 231: [50, 90], 236: [], 4382: [], 2392: [5, 60, 65],
        2752: [10, 15, 50, 80, 85, 105], 5311: [80, 100, 105], 6415: [5, 30, 35],
        8133: [5], 9560: [25, 65, 100], 9880: [10, 20, 30, 40, 60, 90],
    },
    "held out": {
        1781: [35, 50, 70], 1882: [30, 45, 65], 4349: [65, 95], 2262: [35],
        24: [5, 10, 30, 35, 45, 50, 55, 60, 65, 70, 75, 80, 85, 105], 4434: [30, 35, 50],
        6188: [], 676: [30, 50, 85], 7202: [], 9769: [], 8331: [60, 155],
        9908: [65, 90, 95, 125],
    },
}  # fmt: skip
SAME_SOURCE = {4382: 236, 4349: 1882, 9769: 7202}  # Two such pieces never follow each other.


def stretches(data: Path, group: str, hurried: bool) -> list[tuple[int, list[np.ndarray]]]:
    """The runs of frames that have no cut, each with the number of its source."""
    found = []
    for clip, cuts in GROUPS[group].items():
        with av.open(str(data / f"images/msrvtt24/clips/video{clip}.mp4")) as container:
            frames = [
                f.to_ndarray(width=256, height=144, format="rgb24") for f in container.decode()
            ]
        step = 1 if not hurried else 10 if clip in (236, 4382, 7202) else 5
        for first, last in pairwise([0, *cuts, len(frames)]):
            if len(run := frames[first:last:step]) >= 6:
                found.append((SAME_SOURCE.get(clip, clip), run))
    return found


def join(runs: list, count: int, rng: np.random.Generator) -> tuple[list[np.ndarray], list[int]]:
    frames, starts, before = [], [], None
    while len(starts) < count:
        source, run = runs[rng.integers(len(runs))]
        if source != before:
            length = rng.integers(6, min(len(run), 40) + 1)
            first = rng.integers(len(run) - length + 1)
            starts.append(len(frames))
            frames += run[first : first + length]
            before = source
    return frames, starts[1:]


def write(path: Path, frames: list[np.ndarray]) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "veryfast", "threads": "1"})
        stream.height, stream.width = frames[0].shape[:2]
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())


def ours(path: Path) -> list[int]:
    return [round(shot.start * RATE) for shot in tg.read(path).shots[1:]]


def peers() -> dict:
    import scenedetect

    def finder(detector):
        def find(path: Path) -> list[int]:
            scenes = scenedetect.detect(str(path), detector(min_scene_len=4))
            return [start.frame_num for start, _ in scenes[1:]]

        return find

    kinds = (scenedetect.ContentDetector, scenedetect.AdaptiveDetector)
    return {f"PySceneDetect's {kind.__name__}": finder(kind) for kind in kinds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the data folder")
    parser.add_argument("--group", choices=GROUPS, default="held out")
    parser.add_argument("--videos", type=int, default=6, help="each has 50 joins")
    parser.add_argument("--peers", action="store_true", help="also run PySceneDetect")
    arguments = parser.parse_args()
    finders = {"topicgrove": ours, **(peers() if arguments.peers else {})}
    for pace in ("as they are", "hurried"):
        runs = stretches(arguments.data, arguments.group, pace == "hurried")
        hits, reported, joins = Counter(), Counter(), 0
        for seed in range(arguments.videos):
            frames, cuts = join(runs, 51, np.random.default_rng(seed))
            joins += len(cuts)
            with tempfile.TemporaryDirectory() as folder:
                write(path := Path(folder, "joined.mp4"), frames)
                for name, find in finders.items():
                    found = find(path)
                    reported[name] += len(found)
                    hits[name] += sum(any(abs(f - c) <= TOLERANCE for f in found) for c in cuts)
        for name in finders:
            print(
                f"{pace}, {name}: {hits[name] / joins:.1%} of {joins} cuts found; "
                f"{hits[name] / reported[name]:.1%} of {reported[name]} reported are real"
            )


if __name__ == "__main__":
    main()
