"""The kernel of grow-diag-final-and (Koehn, Och and Marcu 2003, as Moses names it)."""

from topicgrove.models.alignment.state import Beliefs, Corpus
from topicgrove.numerics.arrays import Ints
from topicgrove.numerics.jit import inline, jit

OFFERED, TAKEN = 1, 2


@jit
def grow(
    corpus: Corpus, beliefs: Beliefs, marks: Ints, linked: Ints, first: int, last: int
) -> None:
    """Mark the symmetrized links as `TAKEN`. `marks` has how many directions chose each cell."""
    for pair in range(first, last):
        sources = beliefs.best_source[corpus.target_starts[pair] : corpus.target_starts[pair + 1]]
        targets = beliefs.best_target[corpus.source_starts[pair] : corpus.source_starts[pair + 1]]
        n, m, grid = len(targets), len(sources), marks[corpus.cell_starts[pair] :]
        linked[: n + m] = 0
        for i in range(n):
            if targets[i] >= 0 and sources[targets[i]] == i:
                linked[i] = linked[n + targets[i]] = 1
        grew = True
        while grew:
            grew = False
            for i in range(n):
                for j in range(m):
                    is_free = grid[i * m + j] == OFFERED and not (linked[i] and linked[n + j])
                    if is_free and _touches(grid, n, m, i, j):
                        grid[i * m + j], linked[i], linked[n + j], grew = TAKEN, 1, 1, True
        for direction in range(2):
            for i in range(n):
                for j in range(m):
                    is_chosen = targets[i] == j if direction else sources[j] == i
                    if is_chosen and not (linked[i] or linked[n + j]):
                        grid[i * m + j], linked[i], linked[n + j] = TAKEN, 1, 1


@inline
def _touches(grid: Ints, n: int, m: int, i: int, j: int) -> bool:
    for row in range(max(i - 1, 0), min(i + 2, n)):
        for column in range(max(j - 1, 0), min(j + 2, m)):
            if grid[row * m + column] == TAKEN:
                return True
    return False
