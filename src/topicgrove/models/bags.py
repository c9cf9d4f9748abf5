"""The token modes as a sampler sees them: each on its own, or side by side as one."""

from scipy.sparse import csr_array, hstack

from topicgrove.data.collection import Collection

MERGED = "all"  # The name of that one, where the items have several.


def token_bags(items: Collection, merged: bool) -> dict[str, csr_array]:
    bags = {name: mode.counts for name, mode in items.token_modes.items()}
    if merged and len(bags) > 1:
        return {MERGED: hstack(list(bags.values()), format="csr")}
    return bags


def mode_span(items: Collection, mode: str) -> slice:
    """Where a mode's words lie among those of all token modes."""
    widths = {name: len(each.vocabulary) for name, each in items.token_modes.items()}
    start = sum(list(widths.values())[: list(widths).index(mode)])
    return slice(start, start + widths[mode])
