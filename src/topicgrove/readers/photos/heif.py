"""The library that reads HEIC.

pi-heif comes with topicgrove, since it only decodes and its wheels are under the LGPL. It gets no
more updates. pillow-heif does, but its wheels are under the GPL, so it is the `heic` extra.
"""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

LIBRARIES = "pillow_heif", "pi_heif"


def heif_library() -> ModuleType:
    for name in filter(find_spec, LIBRARIES):
        return import_module(name)
    raise ValueError(
        'HEIC needs an extra here; run `pip install ".[heic]"` in a clone of topicgrove'
    )
