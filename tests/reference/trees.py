"""h-SymCorrLDA as the paper writes it: lists of tokens, recounted for every question."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

NEW = None  # In a path: a node that does not exist yet.


class Token(NamedTuple):
    mode: int
    word: int  # Numbered through all modes.
    level: int
    pivot: int


class Item(NamedTuple):
    path: tuple
    tokens: tuple[Token, ...]


@dataclass(frozen=True)
class Model:
    beta: list[float]  # [word]
    mass: list[float]  # [mode]: the sum of its words' β.
    weights: list[float]  # [mode]
    alpha: list[float]  # [level]
    gamma: list[float]  # [level of the parent]
    omega: float
    pivot: int | None


def count(items):
    """Items by node, tokens by (mode, node), and tokens by (word, node)."""
    sizes = Counter(node for item in items for node in item.path)
    seated = [(token, item.path[token.level]) for item in items for token in item.tokens]
    totals = Counter((token.mode, node) for token, node in seated)
    return sizes, totals, Counter((token.word, node) for token, node in seated)


def log_urn(draws, counts, prior, total):
    """The log probability of a sequence from a Pólya urn that holds `total`, prior included."""
    result, earlier = 0.0, Counter()
    for i, draw in enumerate(draws):
        result += math.log((counts.get(draw, 0) + earlier[draw] + prior[draw]) / (total + i))
        earlier[draw] += 1
    return result


def path_prior(paths, gamma):
    """Eq. (1) at every level: the probability of each path that one more item may take."""
    options = {(paths[0][0] if paths else 0,): 1.0}
    for level, own in enumerate(gamma):
        longer = {}
        for start, chance in options.items():
            children = Counter(path[level + 1] for path in paths if path[: level + 1] == start)
            for child, weight in [*children.items(), (NEW, own)]:
                longer[(*start, child)] = chance * weight / (children.total() + own)
        options = longer
    return options


def path_scores(model, others, tokens):
    """For each path, the log of its prior × the tokens' weighted likelihood."""
    _, totals, words = count(others)
    scores = {}
    for path, prior in path_prior([item.path for item in others], model.gamma).items():
        scores[path] = math.log(prior)
        for (level, node), mode in itertools.product(enumerate(path), range(len(model.mass))):
            draws = [t.word for t in tokens if (t.mode, t.level) == (mode, level)]
            counts = {word: words[word, node] for word in draws}
            total = totals[mode, node] + model.mass[mode]
            scores[path] += model.weights[mode] * log_urn(draws, counts, model.beta, total)
    return scores


def log_joint(model, items):
    """log p(paths, levels, words) of hLDA: one mode, at weight 1."""
    result = 0.0
    for i, item in enumerate(items):
        known = {node for other in items[:i] for node in other.path} | {item.path[0]}
        path = tuple(node if node in known else NEW for node in item.path)
        result += path_scores(model, items[:i], item.tokens)[path]
        result += log_urn([t.level for t in item.tokens], {}, model.alpha, sum(model.alpha))
    return result


def every_tree(n_items, depth):
    """Each way to seat the items, once."""
    trees = [[]]
    for i in range(n_items):
        trees = [
            [*paths, tuple((i, level) if node is NEW else node for level, node in enumerate(path))]
            for paths in trees
            for path in path_prior(paths, [1.0] * (depth - 1))
        ]
    return trees


def every_levelling(words, depth):
    for levels in itertools.product(range(depth), repeat=len(words)):
        yield tuple(Token(0, word, level, 0) for word, level in zip(words, levels, strict=True))


def posterior(model, documents, trees=None):
    """Every state of hLDA on these lists of words, with its probability."""
    depth = len(model.alpha)
    states = [
        list(map(Item, paths, tokens))
        for paths in trees or every_tree(len(documents), depth)
        for tokens in itertools.product(*(every_levelling(words, depth) for words in documents))
    ]
    joint = np.exp([log_joint(model, state) for state in states])
    return states, joint / joint.sum()


def lenders(model, tokens, mode):
    """The levels that each other mode offers a token of `mode`."""
    offers = {}
    for token in tokens:
        if token.pivot == token.mode != mode and model.pivot in (None, token.mode):
            offers.setdefault(token.mode, []).append(token.level)
    return offers


def draw_token(model, token, others, pi, theta, phi, random):
    """A new flag and level: Eq. (2) where the pivot is the token's own mode, else Eq. (3)."""
    offers = lenders(model, others, token.mode)
    shares = {
        mode: [levels.count(level) / len(levels) for level in range(len(theta))]
        for mode, levels in offers.items()
    }
    if model.pivot is None or not offers:
        shares[token.mode] = theta
    options = [(pivot, level) for pivot in shares for level in range(len(theta))]
    weights = np.cumsum([pi[pivot] * shares[pivot][level] * phi[level] for pivot, level in options])
    pivot, level = options[np.searchsorted(weights, random.random() * weights[-1])]
    return token._replace(level=level, pivot=pivot)


def pivot_counts(model, tokens):
    """ω + m, where a token counts with its mode's weight."""
    return [
        model.omega + sum(model.weights[token.mode] for token in tokens if token.pivot == pivot)
        for pivot in range(len(model.mass))
    ]


def level_counts(model, tokens, mode):
    own = [token.level for token in tokens if token.mode == token.pivot == mode]
    return np.array([alpha + own.count(level) for level, alpha in enumerate(model.alpha)])


def word_chances(model, token, path, totals, words):
    return [
        (words[token.word, node] + model.beta[token.word])
        / (totals[token.mode, node] + model.mass[token.mode])
        for node in path
    ]


def serial_step(model, item, totals, words, random):
    """The item's tokens after one collapsed pass. The counts are those of the other items."""
    tokens = list(item.tokens)
    for i, token in enumerate(item.tokens):
        others = tokens[:i] + tokens[i + 1 :]
        _, own_totals, own_words = count([Item(item.path, others)])
        phi = word_chances(model, token, item.path, totals + own_totals, words + own_words)
        theta = level_counts(model, others, token.mode)
        pi = pivot_counts(model, others)
        tokens[i] = draw_token(model, token, others, pi, theta / theta.sum(), phi, random)
    return tokens


def blocked_step(model, item, totals, words, random):
    """Draw π, then each mode's θ and tokens. The counts must be so large that φ is known."""
    tokens = list(item.tokens)
    pi = random.dirichlet(pivot_counts(model, tokens))
    for mode in range(len(model.mass)):
        theta = random.dirichlet(level_counts(model, tokens, mode))
        for i, token in enumerate(item.tokens):
            if token.mode == mode:
                phi = word_chances(model, token, item.path, totals, words)
                tokens[i] = draw_token(model, token, tokens, pi, theta, phi, random)
    return tokens
