"""The first model of each family, which stands for the others where they share the code."""

import pytest
from contract.roster import OF_ITEMS

from topicgrove.models.registry import MODELS

LEADS = sorted({MODELS[name].family: name for name in reversed(OF_ITEMS)}.values())

one_of_each_family = pytest.mark.parametrize("name", LEADS)
