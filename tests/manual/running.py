"""Run a page's examples in this process, in order, in the working folder."""

import io
import os
import re
import shlex
import sys
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from unittest.mock import patch

import typer
from manual.pages import examples

from topicgrove.cli import main
from topicgrove.cli.app import app

# Lines of these programs install, build, measure or change photos. Any other program is an error.
OTHER_PROGRAMS = {"pip", "make", "python", "dask", "exiftool"}
# A model from the hub, or a cluster. Such a command is parsed, and such Python is compiled.
NEEDS_A_NETWORK = re.compile(r"features[ =](\S*/|minilm)|scheduler|transcribe")


def run_page(markdown, name):
    """Python blocks share their variables, as they would in a reader's notebook."""
    variables = {}
    for language, code, line in examples(markdown):
        if language == "python":
            compiled = compile("\n" * (line - 1) + code, name, "exec")
            if not NEEDS_A_NETWORK.search(code):
                exec(compiled, variables)
        else:
            for command in code.replace("\\\n", " ").splitlines():
                if words := shlex.split(command, comments=True):
                    _run_line(words, f"{name}, from line {line}: {command}")


@cache
def commands():
    """Return the commands by name, with the verbs of `edit` as "edit merge" and so on."""
    found = typer.main.get_command(app).commands
    return found | {f"edit {verb}": each for verb, each in found["edit"].commands.items()}


def _run_line(words, place):
    """Of the shell's language, the manual uses `~`, `cat FILES |` and `> FILE`."""
    if words[:3] == ["python", "-m", "topicgrove"]:
        words = words[2:]
    if words[0] in OTHER_PROGRAMS:
        assert "topicgrove" not in words[1:] or words[0] == "pip", f"{place}\nhides a command."
        return
    words = [os.path.expanduser(word) for word in words]  # noqa: PTH111 (keeps a last slash)
    piped, output = [], None
    if words[0] == "cat" and "|" in words:
        piped, words = words[1 : words.index("|")], words[words.index("|") + 1 :]
    if words[-2:-1] == [">"]:
        words, output = words[:-2], words[-1]
    program, *arguments = words
    assert program == "topicgrove", f"{place}\nruns a program that the tests do not know."
    if NEEDS_A_NETWORK.search(" ".join(arguments)):
        _parse(arguments, place)
    else:
        _run(arguments, piped, output, place)


def _parse(arguments, place):
    try:
        commands()[arguments[0]].make_context(arguments[0], arguments[1:])
    except Exception as error:
        raise AssertionError(f"{place}\n{error!r}") from error


def _run(arguments, piped, output, place):
    out, err = io.StringIO(), io.StringIO()
    with ExitStack() as stack:
        stdin = stack.enter_context(TemporaryFile())
        stdin.write(b"".join(Path(name).read_bytes() for name in piped))
        stdin.seek(0)
        stack.enter_context(patch.object(sys, "stdin", stdin))
        with redirect_stdout(out), redirect_stderr(err):
            status = main(arguments)
    assert status == 0, f"{place}\n{err.getvalue()}"
    if output:
        Path(output).write_text(out.getvalue(), encoding="utf-8")
