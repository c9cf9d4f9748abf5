"""Scores of word links against those that people drew."""

from typing import Any, NamedTuple

from topicgrove.data.alignments import Alignments
from topicgrove.readers.bitext.links import Gold, read_gold, read_links


class AlignmentScores(NamedTuple):
    precision: float
    recall: float
    f1: float
    aer: float

    def __str__(self) -> str:
        return "precision {:.2%}  recall {:.2%}  F-measure {:.2%}  AER {:.2%}".format(*self)


def alignment_scores(alignments: Any, gold: Any, *, gold_lines: Any = None) -> AlignmentScores:
    """Score word links against gold ones, over the links of all gold pairs together.

    Parameters
    ----------
    alignments : Alignments, path, or list of str
        What `align` returns, or any aligner's Pharaoh lines.
    gold : path or list of str
        Pharaoh lines, in which `0-1` is a sure link, and `0?1` or `0p1` a possible one.
    gold_lines : "first", "last", path, or list of int
        Where the gold pairs lie, counted from 0, if they are fewer than the aligned ones.

    Returns
    -------
    precision, recall, f1, aer : float
        Against the possible links; of the sure ones; their harmonic mean; and the alignment error
        rate. Each is from 0 to 1.
    """
    if isinstance(alignments, Alignments):
        return score_against(alignments, read_gold(gold, len(alignments), gold_lines))
    _, found = read_links(alignments, "alignments")
    truth = read_gold(gold, len(found), gold_lines)
    return _scores([found[row].possible for row in truth.rows], truth)


def score_against(alignments: Alignments, gold: Gold) -> AlignmentScores:
    return _scores([set(alignments[row].links) for row in gold.rows], gold)


def _scores(found: list[set[tuple[int, int]]], gold: Gold) -> AlignmentScores:
    pairs = list(zip(found, gold.links, strict=True))
    n_found, n_sure = sum(map(len, found)), sum(len(truth.sure) for truth in gold.links)
    sure = sum(len(links & truth.sure) for links, truth in pairs)
    possible = sum(len(links & truth.possible) for links, truth in pairs)
    precision, recall = possible / max(n_found, 1), sure / n_sure
    f1 = 2 * precision * recall / (precision + recall) if possible else 0.0
    return AlignmentScores(precision, recall, f1, 1 - (sure + possible) / (n_found + n_sure))
