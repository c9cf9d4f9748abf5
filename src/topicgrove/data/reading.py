"""How one source was understood. `inspect` shows this, and no model keeps it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Reading:
    layout: str  # As --format names it.
    details: Mapping[str, str] = field(default_factory=dict)  # Such as {"encoding": "utf-16"}.
    skipped: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The files or lines that were passed over, by a reason that reads on from "skipped as"."""
