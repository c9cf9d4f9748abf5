"""The list of commands, and what happens to errors, warnings and signals on their way out."""

import gc
import io
import os
import sys
import warnings
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from topicgrove import __version__
from topicgrove.cli.align import align, lexicon
from topicgrove.cli.analyse import effects, table, words
from topicgrove.cli.annotate import annotate
from topicgrove.cli.answers import classify, search, transform
from topicgrove.cli.compare import compare
from topicgrove.cli.curate import audit, duplicates, export, sample
from topicgrove.cli.edit import edit
from topicgrove.cli.explore import info, items, models, rename, report
from topicgrove.cli.fit import fit, inspect
from topicgrove.cli.open import open
from topicgrove.cli.output import complain, show_warning
from topicgrove.cli.source_options import Command
from topicgrove.cli.sync import sync
from topicgrove.cli.topics import topics
from topicgrove.data.options import USUAL_WORDS
from topicgrove.errors import InputError, TopicgroveWarning, warn

BAD_INPUT = 2
INTERRUPTED = 130


class _Command(TyperCommand):
    """Says so where an option that takes one value is given twice, since the first is lost."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        args = _with_optional_values(args)
        given = Counter(self.make_parser(ctx).parse_args(args=list(args))[2]) if args else {}
        for option, times in given.items():
            is_flag = isinstance(option, TyperOption) and option.is_flag
            if times > 1 and not (option.multiple or is_flag):
                warn(f"{option.opts[0]} takes one value, so only the last of {times} counts.")
        return super().parse_args(ctx, args)


def _with_optional_values(args: list[str]) -> list[str]:
    """Typer has no option whose value may be left out."""

    def completed(each: str, after: str) -> str:
        if each == "--passages" and not after.isdecimal():
            return f"{each}={USUAL_WORDS}"
        return f"{each}=" if each == "--transcribe" and not _names_a_model(after) else each

    return list(map(completed, args, [*args[1:], ""]))


def _names_a_model(text: str) -> bool:
    """Tell a model's folder or hub name from a SOURCE that follows the option."""
    if os.path.exists(text):  # noqa: PTH110 (pathlib's raises for an overlong name)
        return Path(text, "config.json").is_file()
    return "whisper" in text.lower() and not text.startswith("-")


app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_PANELS: dict[str, Sequence[Command]] = {
    "Find topics": (fit, inspect, models, compare),
    "Browse them": (open, topics, report, items, rename, info),
    "Keep them current": (sync,),
    "Ask the model": (transform, annotate, search, classify),
    "Analyse them": (words, effects, table),
    "Act on them": (duplicates, audit, sample, export),
    "Translations": (align, lexicon),
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel, cls=_Command)(command)
app.add_typer(edit, name="edit", rich_help_panel="Keep them current")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"topicgrove {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", metavar=" ", callback=_show_version, help="Print the version and exit."
        ),
    ] = False,
) -> None:
    """Find the topics in a collection of photos, texts or videos, as a browsable tree.

    Begin with: topicgrove fit SOURCE -o MODEL.grove --report PAGE.html
    """


def program() -> int:
    """`main`, for a process of its own. Looking for cycles among the libraries' objects, as they
    are imported and again at the exit, would take a sixth of a short command."""
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    # A stream that was closed, as by `>&-`, is None.
    sys.stdout, sys.stderr = (stream or io.StringIO() for stream in (sys.stdout, sys.stderr))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A tag need not fit the locale.
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", TopicgroveWarning)
            warnings.showwarning = show_warning
            status = _run(arguments)
        sys.stdout.flush()
        return status
    except InputError as error:
        complain("error", str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more as it exits, and would report that.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except MemoryError:
        complain("error", "There is not enough memory. Use fewer items, or a smaller vocabulary.")
    except OSError as error:  # Such as a full disk.
        place = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        complain("error", place)
    return 1


@cache
def _command() -> Any:
    return _with_plain_help(typer.main.get_command(app))


def _with_plain_help(command: Any) -> Any:
    """Typer would show the type <bool> beside its own --help, as beside no other switch."""
    find = command.get_help_option

    def get_help_option(ctx: Any) -> Any:
        if option := find(ctx):
            option.metavar = " "
        return option

    command.get_help_option = get_help_option
    for each in getattr(command, "commands", {}).values():
        _with_plain_help(each)
    return command


def _run(arguments: Sequence[str] | None) -> int:
    try:
        # On Windows, Typer would turn a pattern such as "part-*.csv" into several arguments.
        _command()(arguments, prog_name="topicgrove", windows_expand_args=False)
    except SystemExit as stop:
        if stop.code == INTERRUPTED:  # Typer turns Ctrl-C into an exit.
            raise KeyboardInterrupt from None
        return int(stop.code or 0)
    return 0
