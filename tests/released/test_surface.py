"""The public surface is the one that was promised, and is the same in every model."""

import ast
import inspect
from collections import defaultdict
from pathlib import Path

from released import surface

import topicgrove as tg
from topicgrove.models.registry import MODELS

PROMISED = Path(__file__).with_name("surface.txt").read_text(encoding="utf-8").splitlines()


def test_the_names_parameters_and_flags_are_those_of_the_list():
    """A line may be added, or gain a parameter with a default. None may go."""
    assert surface.lines() == PROMISED


def test_a_setting_has_one_default_in_all_models():
    defaults = defaultdict(set)
    for entry in MODELS.values():
        for name, parameter in inspect.signature(getattr(tg, entry.class_name)).parameters.items():
            defaults[name].add(parameter.default)
    assert {name: values for name, values in defaults.items() if len(values) > 1} == {}


def test_every_model_takes_the_common_settings():
    for entry in MODELS.values():
        settings = getattr(tg, entry.class_name)().get_params().keys()
        assert settings >= {"max_iter", "tol", "n_jobs", "random_state", "verbose"}
        assert settings & {"n_components", "detail"}
        assert ("preset" in settings) == ("n_chains" in settings and entry.name != "gm-lda")


def test_type_checkers_see_the_same_names():
    package = Path(tg.__file__).parent
    stub = ast.parse((package / "__init__.pyi").read_text(encoding="utf-8"))
    exported = [node.asname for node in ast.walk(stub) if isinstance(node, ast.alias)]
    assert sorted(exported) == tg.__all__
    assert (package / "py.typed").exists()
