"""A shot is a stretch of a video between two cuts."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

HISTOGRAM = "histogram"  # The mode of the keyframes' colours.
MAX_SECONDS = 1e9


@dataclass(frozen=True)
class Shot:
    video: str  # A path, absolute or relative to the collection's root.
    start: float  # Seconds, in whole milliseconds.
    end: float


def shot_fields(shots: Sequence[Shot | None], row: int) -> dict[str, Any]:
    """Return an item's `video`, `start` and `end`, which are None if it is no shot."""
    shot = shots[row]
    return asdict(shot) if shot else dict.fromkeys(["video", "start", "end"])


def clock(seconds: float) -> str:
    """Format seconds as a time, such as 00:01:12.400."""
    minutes, rest = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest / 1000:06.3f}"


def shot_cells(fields: Mapping[str, Any]) -> list[str]:
    """Return the file and the times for a line in the terminal, if these fields are a shot's."""
    if not fields.get("video"):
        return []
    return [fields["video"], f"{clock(fields['start'])}-{clock(fields['end'])}"]
