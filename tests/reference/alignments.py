"""Link probabilities by listing every alignment, and the lexicon by its formula."""

from itertools import product

import numpy as np


def enumerate_links(emissions, empty, linked, jump=None):
    """`emissions` is drawn words × positions, and `jump(width)` a weight; without it positions are
    uniform. Returns the links' probabilities, and the log probability of the words."""
    rows, n = emissions.shape
    links, evidence = np.zeros((rows, n + 1)), 0.0
    for alignment in product(range(-1, n), repeat=rows):
        chance, last = 1.0, -1
        for row, position in enumerate(alignment):
            if position < 0:
                chance *= empty[row]
                continue
            weights = [jump(to - last) if jump else 1 for to in range(n)]
            chance *= linked * weights[position] / sum(weights) * emissions[row, position]
            last = position
        evidence += chance
        links[range(rows), alignment] += chance * (jump(n - last) if jump else 1)
    return links[:, :n] / links.sum(axis=1, keepdims=True), np.log(evidence)


def translation(links, tokens, given, drawn):
    """B(drawn | given), from links by (given, drawn) and the drawn side's counts of tokens."""

    def linked(stem, one, other=None):
        found = (
            c
            for (a, b), c in links.items()
            if stem(a) == stem(one) and (other is None or stem(b) == stem(other))
        )
        return sum(found) + (other is None or stem(one) == stem(other))

    back = 0.0
    for stem in (lambda word: word[:4], lambda word: word[:6]):
        share = tokens[drawn] / sum(c for word, c in tokens.items() if stem(word) == stem(drawn))
        usual = tokens[drawn] / sum(tokens.values())
        back += (linked(stem, given, drawn) * share + 10 * usual) / (linked(stem, given) + 10) / 2
    return (linked(str, given, drawn) + 30 * back) / (linked(str, given) + 30)
