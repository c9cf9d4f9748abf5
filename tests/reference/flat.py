"""LDA, Corr-LDA and SymCorrLDA as lists of tokens, recounted for every question."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax


class Token(NamedTuple):
    mode: int
    word: int  # Numbered through all modes.
    topic: int = 0
    flag: int = 0  # The mode that it follows.


@dataclass(frozen=True)
class Model:
    counts: np.ndarray  # [word, topic]
    modes: list[int]  # [word]
    alpha: np.ndarray  # [mode, topic]
    eta: list[float]  # [mode]
    omega: float = 1.0
    pivot: int | None = None
    feedback: bool = False


def word_chances(model, token, *, counted=True):
    """φ of the token's word in each topic, without the token if the counts hold it."""
    counts, eta = model.counts.astype(float), model.eta[token.mode]
    counts[token.word, token.topic] -= counted
    block = counts[np.equal(model.modes, token.mode)]
    return (counts[token.word] + eta) / (block + eta).sum(axis=0)


def choices(model, item, token):
    """Each topic with each mode that the token may follow."""
    flags = range(len(model.eta))
    if model.pivot is not None:
        flags = [model.pivot if any(t.mode == model.pivot for t in item) else token.mode]
    return [token._replace(topic=k, flag=j) for j in flags for k in range(model.alpha.shape[1])]


def log_prior(model, item):
    """log p(topics, flags), with θ and π integrated out."""
    result, flags, own = 0.0, Counter(), np.zeros(model.alpha.shape)
    for seen, (mode, _, topic, flag) in enumerate(item):
        if model.pivot is None:
            result += math.log((flags[flag] + model.omega) / (seen + len(own) * model.omega))
            flags[flag] += 1
        if flag == mode:
            urn = own[mode] + model.alpha[mode]
            result += math.log(urn[topic] / urn.sum())
            own[mode, topic] += 1
    for (flag, topic), n in Counter((t.flag, t.topic) for t in item if t.flag != t.mode).items():
        if not own[flag, topic]:
            return -math.inf
        result += n * math.log(own[flag, topic] / own[flag].sum())
    return result


def prior_of(model, item, at):
    """A token's choices and their chances before its word is seen.

    With feedback they follow from the joint, and without it from the paper's Eqs. (2) and (3).
    """
    options, others = choices(model, item, item[at]), item[:at] + item[at + 1 :]
    if model.feedback:
        return options, softmax([log_prior(model, (*others, option)) for option in options])
    flags, own = Counter(t.flag for t in others), np.zeros(model.alpha.shape)
    for token in others:
        own[token.mode, token.topic] += token.flag == token.mode
    own[item[at].mode] += model.alpha[item[at].mode]
    shares = own / np.maximum(own.sum(axis=1, keepdims=True), 1e-300)
    weights = np.array([(flags[t.flag] + model.omega) * shares[t.flag, t.topic] for t in options])
    return options, weights / weights.sum()


def conditional(model, item, at):
    """The chance of each choice, and that of the token's word."""
    options, prior = prior_of(model, item, at)
    weights = prior * word_chances(model, item[at])[[option.topic for option in options]]
    return dict(zip(options, weights / weights.sum(), strict=True)), weights.sum()


def sweep_chances(model, item, length):
    """The chance of each outcome for the first tokens, redrawn in turn with the counts frozen."""
    outcomes = {(): 1.0}
    for at in range(length):
        outcomes = {
            (*done, token): chance * step
            for done, chance in outcomes.items()
            for token, step in conditional(model, done + item[at:], at)[0].items()
            if step > 0
        }
    return outcomes


def posterior(model, item):
    """Of every assignment of one item, under fixed topics."""
    phis = [word_chances(model, token, counted=False) for token in item]
    states = list(itertools.product(*(choices(model, item, token) for token in item)))
    logs = [
        log_prior(model, state)
        + sum(math.log(p[t.topic]) for p, t in zip(phis, state, strict=True))
        for state in states
    ]
    return dict(zip(states, softmax(logs), strict=True))


def next_topic(model, item, mode):
    """The posterior mean of the chance that one more token of a mode has each topic."""
    result = np.zeros(model.alpha.shape[1])
    for state, chance in posterior(model, item).items():
        if chance:
            options, prior = prior_of(model, (*state, Token(mode, 0)), len(state))
            np.add.at(result, [option.topic for option in options], chance * prior)
    return result


def serial_counts(model, items, sweeps, random):
    """Words × topics: the mean counts over the later half of a collapsed chain's sweeps.

    Every token sees all moves before it. The chain starts from the items' topics and flags.
    """
    items, counts = [tuple(item) for item in items], np.zeros(model.counts.shape)
    sizes, mean = np.zeros(model.alpha.shape), np.zeros(counts.shape)
    masses = np.bincount(model.modes) * model.eta

    def count(token, change):
        counts[token.word, token.topic] += change
        sizes[token.mode, token.topic] += change

    for token in itertools.chain(*items):
        count(token, 1)
    for sweep in range(sweeps):
        for number, item in enumerate(items):
            for at, token in enumerate(item):
                count(token, -1)
                mode, (options, prior) = token.mode, prior_of(model, item, at)
                phi = (counts[token.word] + model.eta[mode]) / (sizes[mode] + masses[mode])
                ends = np.cumsum(prior * phi[[option.topic for option in options]])
                drawn = options[np.searchsorted(ends, random.random() * ends[-1], "right")]
                count(drawn, 1)
                item = (*item[:at], drawn, *item[at + 1 :])
            items[number] = item
        mean += counts * (sweep >= sweeps // 2)
    return mean / (sweeps - sweeps // 2)
