"""The E-step's kernel: the links and topics of a run of sentence pairs."""

from typing import Any

import numpy as np

from topicgrove.models.alignment.emissions import ZERO, emit_shared, emit_topics, u
from topicgrove.models.alignment.positions import chained, independent, padded_width, total
from topicgrove.models.alignment.state import (
    COLUMNS,
    JUMPS,
    UNIT,
    VIEWS,
    Beliefs,
    Corpus,
    Method,
    Scratch,
    Sums,
    Tables,
    Trellis,
)
from topicgrove.numerics.arrays import Floats, Ints
from topicgrove.numerics.jit import inline, jit
from topicgrove.numerics.lanes import LANES, load, splat

_LEAST_COUNT = np.float32(1e-3)
_LEAST_PRIOR = 0.01  # Of a topic that is tried, beside the likeliest.
_MOST_TRIED = 4


@jit
def visit(
    corpus: Corpus, tables: Tables, method: Method, beliefs: Beliefs, sums: Sums, scratch: Scratch,
    forward: Trellis, reverse: Trellis, first: int, last: int, tally_every: int,
) -> None:  # fmt: skip
    least = 0.0 if method.scores else _LEAST_PRIOR
    for pair in range(first, last):
        of_source = slice(corpus.source_starts[pair], corpus.source_starts[pair + 1])
        of_target = slice(corpus.target_starts[pair], corpus.target_starts[pair + 1])
        of_cells = slice(corpus.cell_starts[pair], corpus.cell_starts[pair + 1])
        source, target = corpus.source[of_source], corpus.target[of_target]
        cells, links = corpus.cells[of_cells], beliefs.links[of_cells]
        n, m, logs = len(source), len(target), beliefs.log_likelihoods[pair]
        tallies = method.learns and method.is_chain and pair % tally_every == 0
        emit_shared(tables, method, source, target, cells, links, scratch, forward, reverse)
        priors, topics = beliefs.priors[pair], beliefs.topics[pair]
        there, back, active = forward.posterior, reverse.posterior, scratch.active[:0]
        if len(priors) == 1:
            logs[0] = _positions(forward, forward.shared, n, m, tables, method, 0, tallies)
            logs[1] = _positions(reverse, reverse.shared, m, n, tables, method, 1, tallies)
        elif method.by_word:
            active = scratch.active[: _likely(priors, scratch, len(priors), least)]
            emit_topics(
                tables,
                method,
                source,
                target,
                cells,
                links,
                topics,
                active,
                scratch,
                forward,
                reverse,
            )
            logs[0] = _positions(forward, forward.emissions, n, m, tables, method, 0, tallies)
            logs[1] = _positions(reverse, reverse.emissions, m, n, tables, method, 1, tallies)
        else:
            there, back = forward.mixed, reverse.mixed
            most = len(priors) if method.scores else _MOST_TRIED
            active = scratch.active[: _likely(priors, scratch, most, least)]
            evidence = of_targets = -np.inf
            for at, topic in enumerate(active):
                prior, scratch.weights[topic] = scratch.weights[topic], 1
                one, counts = active[at : at + 1], tallies and at == 0
                emit_topics(
                    tables,
                    method,
                    source,
                    target,
                    cells,
                    links,
                    topics,
                    one,
                    scratch,
                    forward,
                    reverse,
                )
                drawn = _positions(forward, forward.emissions, n, m, tables, method, 0, counts)
                given = _positions(reverse, reverse.emissions, m, n, tables, method, 1, counts)
                own = np.log(prior) + (drawn + given) / 2
                evidence = np.logaddexp(evidence, own)
                share = np.float32(np.exp(own - evidence))
                _blend(forward, m * padded_width(n), share)
                _blend(reverse, n * padded_width(m), share)
                of_targets = np.logaddexp(of_targets, np.log(prior) + drawn)
                logs[0] = of_targets if method.scores else share * drawn + (1 - share) * logs[0]
                logs[1] = share * given + (1 - share) * logs[1]
                for earlier in active[:at]:
                    scratch.found[earlier] *= 1 - share
                scratch.found[topic] = share
        if method.learns:
            _count(sums, method, source, target, cells, links, there, back)
        else:
            _decide(
                links, there, back, beliefs.best_source[of_target], beliefs.best_target[of_source]
            )
        if len(active):
            _count_topics(
                sums, tables, method, n, m, cells, links, topics, active, scratch, forward
            )
        if tallies:
            _count_jumps(sums, forward, 0)
            _count_jumps(sums, reverse, 1)


@jit
def _positions(
    trellis: Trellis, emissions: Floats, n: int, rows: int, tables: Tables, method: Method,
    direction: int, tallies: bool,
) -> float:  # fmt: skip
    linked = 1 - method.empty_share
    if method.is_chain:
        return chained(trellis, emissions, n, rows, linked, tables.jumps[direction], tallies)
    return independent(trellis, emissions, n, rows, linked)


@jit
def _likely(priors: Floats, scratch: Scratch, most: int, least: float) -> int:
    """Count the likeliest topics and list them in `active`. Sets `weights` and clears `found`."""
    left, count = scratch.found, 0
    for topic in range(len(priors)):
        left[topic] = scratch.weights[topic] = priors[topic]
    while count < min(most, len(priors)):
        best = 0
        for topic in range(len(priors)):
            best = topic if left[topic] > left[best] else best
        if count and left[best] < least * priors[scratch.active[0]]:
            break
        scratch.active[count], left[best] = best, -1
        count += 1
    left[:] = 0
    return count


@inline
def _blend(trellis: Trellis, size: int, share: np.float32) -> None:
    for at in range(u(size)):
        trellis.mixed[at] = (
            share * trellis.posterior[at] + np.float32(1 - share) * trellis.mixed[at]
        )


@jit
def _count(
    sums: Sums, method: Method, source: Ints, target: Ints, cells: Ints, links: Floats,
    there: Floats, back: Floats,
) -> None:  # fmt: skip
    """Add a pair's links to the sums. Both directions count the product of their probabilities, and
    so learn to agree. Model 1's are too flat for that, so it counts their geometric mean."""
    n, m = u(len(source)), u(len(target))
    across, down = u(padded_width(len(source))), u(padded_width(len(target)))
    least = _LEAST_COUNT if method.is_chain else _LEAST_COUNT * _LEAST_COUNT * np.float32(9)
    for cell in range(n * m):
        links[cell] = 0
    for i in range(n):
        for j in range(m):
            given = back[i * down + j + u(1)]
            count = given * there[j * across + i + u(1)] if given > least else ZERO
            if count > least:
                links[i * m + j] = count = count if method.is_chain else np.sqrt(count)
                sums.pairs[np.uint32(cells[i * m + j])] += np.int64(count * np.float32(UNIT))
    for i in range(n):
        sums.empty[source[i]] += np.int64(
            _unlinked(back, np.int64(i * down), np.int64(down)) * UNIT
        )
    for j in range(m):
        sums.empty[target[j]] += np.int64(
            _unlinked(there, np.int64(j * across), np.int64(across)) * UNIT
        )


@inline
def _unlinked(posterior: Floats, base: Any, width: Any) -> float:
    sums = splat(0)
    for at in range(base, base + width, LANES):
        sums = sums + load(posterior, at)
    return max(1 - total(sums), 0)


@jit
def _decide(links: Floats, there: Floats, back: Floats, sources: Ints, targets: Ints) -> None:
    n, m = len(targets), len(sources)
    across, down = padded_width(n), padded_width(m)
    for i in range(n):
        targets[i] = _best(back, i * down, m)
        for j in range(m):
            mean = (there[u(j * across + i + 1)] + back[u(i * down + j + 1)]) / 2
            links[u(i * m + j)] = min(mean, 1)
    for j in range(m):
        sources[j] = _best(there, j * across, n)


@inline
def _best(posterior: Floats, base: int, n: int) -> int:
    best, chance = -1, _unlinked(posterior, base, padded_width(n))
    for at in range(n):
        if posterior[u(base + at + 1)] > chance:
            best, chance = at, posterior[u(base + at + 1)]
    return best


@jit
def _count_topics(
    sums: Sums, tables: Tables, method: Method, n: int, m: int, cells: Ints, links: Floats,
    topics: Floats, active: Ints, scratch: Scratch, forward: Trellis,
) -> None:  # fmt: skip
    """Rewrite the pair's `topics`. Where each link has its own, these are the links' mean."""
    shares, weight = scratch.weights, 0.0
    for topic in range(len(topics)):
        topics[topic] = shares[topic] = scratch.found[topic]
    for cell in range(n * m if method.learns or method.by_word else 0):
        if links[cell] <= _LEAST_COUNT:
            continue
        row = int(tables.pairs[np.int64(cells[cell]) * COLUMNS + VIEWS])
        if method.by_word:
            i, whole = cell // m, 0.0
            usual = method.topic_backoff * forward.shared[cell % m * padded_width(n) + i + 1]
            for topic in active:
                count = tables.topic_pairs[row - 1, topic] if row else ZERO
                shares[topic] = (count + usual) * scratch.topic_factors[0, i, topic]
                whole += shares[topic]
            for topic in active:
                shares[topic] /= whole
                topics[topic] += links[cell] * shares[topic]
            weight += links[cell]
        if row and method.learns:
            for topic in active:
                sums.topic_pairs[row - 1, topic] += np.int64(links[cell] * shares[topic] * UNIT)
    if method.by_word:
        for topic in active:
            topics[topic] = topics[topic] / weight if weight else 1 / len(active)


@inline
def _count_jumps(sums: Sums, trellis: Trellis, direction: int) -> None:
    for at in range(JUMPS * LANES):
        sums.jumps[direction, at // LANES] += np.int64(trellis.tally[at] * UNIT)
        trellis.tally[at] = 0
