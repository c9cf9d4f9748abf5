"""`topicgrove info` and `topicgrove models`."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import topicgrove as tg
from topicgrove.cli.files import check_plot
from topicgrove.cli.options import Json, ModelFile, PlotFile
from topicgrove.cli.output import draw, print_json, print_row
from topicgrove.models.registry import MODELS

_MOST_NUMBERS = 10


def info(model: ModelFile, plot: PlotFile = None, as_json: Json = False) -> None:
    """Show a model's settings, versions and a hash of its data; --plot draws its training."""
    check_plot(plot, model)
    estimator = tg.load(model)
    if plot is not None:
        draw(tg.plot_history(estimator.history_), plot)
    facts = estimator.info()
    if as_json:
        print_json(facts)
    else:
        for line in _outline(facts, ""):
            print_row(line)


def models(as_json: Json = False) -> None:
    """List the models that fit and align take."""
    width = max(map(len, MODELS))
    for entry in MODELS.values():
        if as_json:
            print_json({"name": entry.name, "summary": entry.summary})
        else:
            print(f"{entry.name:{width}}  {entry.summary}")


def _outline(facts: Mapping[str, Any], indent: str) -> Iterator[str]:
    for key, value in facts.items():
        if isinstance(value, Mapping) and value:
            yield f"{indent}{key}:"
            yield from _outline(value, indent + "  ")
        else:
            yield f"{indent}{key}: {_text(value)}"


def _text(value: Any) -> str:
    is_long = isinstance(value, list | tuple) and len(value) > _MOST_NUMBERS
    if is_long and all(isinstance(each, int | float) for each in value):
        return (
            f"{len(value):,} numbers from {min(value):.4g} to {max(value):.4g}, "
            f"with the sum {sum(value):.4g} (--json lists them)"
        )
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
