"""Refuse an output that cannot be written, or that would replace an input, before any long work."""

from pathlib import Path

from topicgrove.errors import InputError
from topicgrove.storage.atomic import check_output
from topicgrove.storage.inputs import protect
from topicgrove.storage.paths import resolved
from topicgrove.storage.tables import check_table_path


def check_model_file(output: str | None, *inputs: str | None) -> None:
    if output is not None:
        protect(inputs)
        check_output(output, is_model=True)
        if _holds_other(output, (".grove",), b"manifest.json"):
            raise InputError(
                f"{output} exists and is no model, which is what -o writes here. Give another "
                "name, such as topics.grove. To keep what is printed, redirect it with >."
            )


def check_table(output: str | None, *inputs: str | None) -> None:
    if output is not None:
        protect(inputs)
        check_table_path(output)


def check_plot(plot: str | None, *inputs: str | None) -> None:
    if plot is not None:
        from topicgrove.explorer.drawing import check_figure_path

        protect(inputs)
        check_figure_path(plot)


def check_page(page: str | None, *others: str | None) -> None:
    if page is not None:
        for other in filter(None, others):
            if resolved(page) == resolved(other):
                raise InputError(f"The page would replace {other}. Give it another name.")
        check_output(page)
        if _holds_other(page, (".html", ".htm"), b"<!doctype html"):
            raise InputError(f"{page} exists and is no page. Give another name, ending in .html.")


def _holds_other(output: str, suffixes: tuple[str, ...], mark: bytes) -> bool:
    """Whether a file is there that is of another kind, both by its name and by how it begins."""
    if Path(output).suffix.lower() in suffixes or not resolved(output).is_file():
        return False
    try:
        with resolved(output).open("rb") as file:
            return bool(start := file.read(64)) and mark not in start
    except OSError:
        return True
