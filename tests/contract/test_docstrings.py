"""The example in each estimator's docstring runs as it is written."""

import doctest

import pytest

import topicgrove as tg
from topicgrove.models.registry import MODELS

pytestmark = pytest.mark.filterwarnings("ignore::topicgrove.TopicgroveWarning")


@pytest.mark.parametrize("name", [entry.class_name for entry in MODELS.values()])
def test_the_example_of_a_class_runs(name):
    example = doctest.DocTestParser().get_doctest(getattr(tg, name).__doc__, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert attempted
    assert not failed
