"""The first model of each family, which stands for the others where they share the code."""

import pytest

from topicgrove.models.registry import MODELS

LEADS = sorted({entry.family: entry.name for entry in reversed(MODELS.values())}.values())

one_of_each_family = pytest.mark.parametrize("name", LEADS)
