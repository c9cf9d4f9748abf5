"""Kernels for one direction of one sentence pair: which position each word was drawn from.

Each reads `emissions` and `trellis.empty`, writes `trellis.posterior`, and returns the log
probability of the drawn side. `n` counts the positions, and `rows` the drawn words.
"""

from typing import Any

import numpy as np

from topicgrove.models.alignment.state import JUMPS, REACH, Trellis
from topicgrove.numerics.arrays import Floats
from topicgrove.numerics.jit import inline, jit
from topicgrove.numerics.lanes import LANES, load, splat, store
from topicgrove.numerics.scans import lane, running_sums

_TAIL = JUMPS - 1
ONE = np.float32(1)


@inline
def padded_width(n: int) -> int:
    return (n + LANES) // LANES * LANES


@inline
def total(values: Any) -> Any:
    return lane(running_sums(values), LANES - 1)


@jit
def independent(trellis: Trellis, emissions: Floats, n: int, rows: int, linked: float) -> float:
    """Align by IBM Model 1. `linked` is the probability of a position other than the empty word."""
    width, each, log, product = padded_width(n), np.float32(linked / n), 0.0, 1.0
    for row in range(rows):
        sums = splat(0)
        for at in range(row * width, (row + 1) * width, LANES):
            sums = sums + load(emissions, at)
        chance = each * total(sums) + trellis.empty[row]
        for at in range(row * width, (row + 1) * width, LANES):
            store(trellis.posterior, at, load(emissions, at) * (each / chance))
        product *= chance
        if product < 1e-250:
            log, product = log + np.log(product), 1.0
    return log + np.log(product)


@jit
def chained(
    trellis: Trellis, emissions: Floats, n: int, rows: int, linked: float, jumps: Floats,
    tallies: bool,
) -> float:  # fmt: skip
    """Run forward–backward over jump widths. The empty word keeps the position before it.

    The links also weigh a last jump, to just past the end; the probability does not. With
    `tallies`, the expected jumps are added to `trellis.tally`.
    """
    width, lines, band = padded_width(n), trellis.lines, trellis.band
    span = width + 2 * LANES
    moving, inverse, here, later = LANES, LANES + span, LANES + 2 * span, LANES + 3 * span
    for at in range(0, 4 * span, LANES):
        store(lines, at, splat(0))
    tail = np.float32(jumps[_TAIL] / max((n - REACH) * (n - REACH - 1) / max(n, REACH), 3))
    for k in range(_TAIL):
        band[k] = jumps[k] - tail
    lines[moving + 1 : moving + 1 + n] = 1
    for at in range(0, width, LANES):
        store(lines, inverse + at, linked / _ahead(lines, moving + at, band, tail * n))

    lines[here], log, product = 1, 0.0, 1.0
    for row in range(rows):
        base, sums = row * width, splat(0)
        for at in range(0, width, LANES):
            leaving = load(lines, here + at) * load(lines, inverse + at)
            store(lines, moving + at, leaving)
            store(trellis.leaving, base + at, leaving)
            sums = sums + leaving
        anywhere, sums = tail * total(sums), splat(0)
        for at in range(0, width, LANES):
            arriving = _behind(lines, moving + at, band, anywhere) * load(emissions, base + at)
            store(trellis.posterior, base + at, arriving)
            sums = sums + arriving
        chance = total(sums) + trellis.empty[row]
        trellis.scales[row] = scale = ONE / chance
        for at in range(0, width, LANES):
            stays = load(lines, here + at) * trellis.empty[row]
            store(lines, here + at, (load(trellis.posterior, base + at) + stays) * scale)
        product *= chance
        if product < 1e-250:
            log, product = log + np.log(product), 1.0

    ending = np.float32(0)
    for position in range(n + 1):
        gap = n + 1 - position
        lines[later + position] = jumps[REACH + gap] if gap <= REACH else tail
        ending += lines[later + position] * lines[here + position]
    for at in range(0, width, LANES):
        store(lines, later + at, load(lines, later + at) / ending)
    for row in range(rows - 1, -1, -1):
        base, sums = row * width, splat(0)
        for at in range(0, width, LANES):
            rest = load(lines, later + at) * trellis.scales[row]
            store(trellis.posterior, base + at, load(trellis.posterior, base + at) * rest)
            store(lines, moving + at, load(emissions, base + at) * rest)
            sums = sums + load(emissions, base + at) * rest
        anywhere, stays = tail * total(sums), trellis.empty[row] * trellis.scales[row]
        for at in range(0, width, LANES):
            onward = _ahead(lines, moving + at, band, anywhere)
            if tallies:
                _tally(trellis, load(trellis.leaving, base + at), moving + at, onward, jumps)
            moves = onward * load(lines, inverse + at)
            store(lines, later + at, moves + load(lines, later + at) * stays)
    return log + np.log(product)


@inline
def _ahead(lines: Floats, at: int, band: Floats, anywhere: Any) -> Any:
    """For each position, sum over those that it jumps to."""
    even, odd = splat(anywhere) + load(lines, at - REACH) * band[0], splat(0)
    for k in range(1, _TAIL, 2):
        odd = odd + load(lines, at + k - REACH) * band[k]
        even = even + load(lines, at + k + 1 - REACH) * band[k + 1]
    return even + odd


@inline
def _behind(lines: Floats, at: int, band: Floats, anywhere: Any) -> Any:
    """For each position, sum over those that jump to it."""
    even, odd = splat(anywhere) + load(lines, at + REACH) * band[0], splat(0)
    for k in range(1, _TAIL, 2):
        odd = odd + load(lines, at - k + REACH) * band[k]
        even = even + load(lines, at - k - 1 + REACH) * band[k + 1]
    return even + odd


@inline
def _tally(trellis: Trellis, leaving: Any, at: int, onward: Any, jumps: Floats) -> None:
    rest = leaving * onward
    for k in range(_TAIL):
        part = leaving * load(trellis.lines, at + k - REACH) * jumps[k]
        store(trellis.tally, k * LANES, load(trellis.tally, k * LANES) + part)
        rest = rest - part
    store(trellis.tally, _TAIL * LANES, load(trellis.tally, _TAIL * LANES) + rest)
