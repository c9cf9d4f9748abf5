"""The token modes as a sampler sees them: each on its own, or side by side as one."""

from scipy.sparse import csr_array, hstack

from topicgrove.data.collection import Collection
from topicgrove.data.shots import HISTOGRAM
from topicgrove.errors import InputError, warn

MERGED = "all"  # The name of that one, where the items have several.


def token_bags(items: Collection, merged: bool) -> dict[str, csr_array]:
    bags = {name: mode.counts for name, mode in items.token_modes.items()}
    if merged and len(bags) > 1:
        return {MERGED: hstack(list(bags.values()), format="csr")}
    return bags


def merged_counts(items: Collection) -> csr_array:
    [counts] = token_bags(items, merged=True).values()
    return counts


def mode_span(items: Collection, mode: str) -> slice:
    """Return where a mode's words lie among those of all token modes."""
    widths = {name: len(each.vocabulary) for name, each in items.token_modes.items()}
    start = sum(list(widths.values())[: list(widths).index(mode)])
    return slice(start, start + widths[mode])


def check_tokens(items: Collection, model: str) -> None:
    """Refuse items without tokens for a model that reads nothing else, and warn of vectors."""
    if not items.token_modes:
        raise InputError(
            f"{items.source} has only vectors, and {model} needs words or visual words. "
            "Use h-symcorr-lda, or give --features sift,color."
        )
    given = (name for name in items.vector_modes if not (items.shots and name == HISTOGRAM))
    if vectors := ", ".join(map(repr, given)):
        warn(
            f"{model} finds its topics in tokens alone. The vectors {vectors} serve only "
            "to find similar items, for annotate, search and classify."
        )
