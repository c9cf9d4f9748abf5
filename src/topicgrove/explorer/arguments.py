"""Plots take results. A model in their place is the commonest slip."""

from topicgrove.errors import InputError


def refuse_model(given: object, attribute: str = "topics_") -> None:
    if hasattr(given, "fit"):
        raise InputError(f"This {type(given).__name__} is a model. Give its `{attribute}`.")
