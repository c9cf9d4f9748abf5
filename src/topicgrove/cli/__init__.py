"""The `topicgrove` command: parse, call, print.

Commands import the library inside their bodies, so that `--help` loads no numerical package.
"""

from topicgrove.cli.app import main, program

__all__ = ["main", "program"]
