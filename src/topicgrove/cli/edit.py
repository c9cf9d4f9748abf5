"""`topicgrove edit MODEL …`: correct the topics, undo that, and list what was done."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

import topicgrove as tg
from topicgrove import progress
from topicgrove.cli.abilities import require
from topicgrove.cli.files import check_table
from topicgrove.cli.options import Json, ModelFile, TableFile, argument, option, topic_id
from topicgrove.cli.output import show
from topicgrove.errors import InputError
from topicgrove.storage.tables import Results

edit = typer.Typer(no_args_is_help=True, subcommand_metavar="EDIT [ARGS]...")

Topic = Annotated[str, argument("ID", "A topic's id, as `topics` shows it.")]
Target = Annotated[str, option("ID", "The topic to put it in.", "--to")]


@edit.callback()
def _model(context: typer.Context, model: ModelFile) -> None:
    """Correct the topics. The model file keeps every edit, and later items follow them."""
    context.obj = model


@edit.command()
def merge(
    context: typer.Context,
    topics: Annotated[list[str], argument("ID ID...", "The first one keeps its id and name.")],
    as_json: Json = False,
) -> None:
    """Make one topic of several."""
    _apply(context.obj, "merge", lambda model: model.merge(*map(topic_id, topics)), as_json)


@edit.command()
def split(
    context: typer.Context,
    topic: Topic,
    into: Annotated[int, option("N", "How many subtopics.", usual=True)] = 2,
    as_json: Json = False,
) -> None:
    """Divide a topic into subtopics."""
    _apply(context.obj, "split", lambda model: model.split(topic_id(topic), into), as_json)


@edit.command()
def move(
    context: typer.Context,
    items: Annotated[list[str], argument("ITEM...", "Items' ids, or their files.")],
    to: Target,
    as_json: Json = False,
) -> None:
    """Put items into a topic."""
    _apply(context.obj, "move", lambda model: model.move(items, topic_id(to)), as_json)


@edit.command()
def attach(context: typer.Context, topic: Topic, to: Target, as_json: Json = False) -> None:
    """Give a topic another parent."""
    _apply(context.obj, "attach", lambda m: m.attach(topic_id(topic), topic_id(to)), as_json)


@edit.command()
def new(
    context: typer.Context,
    name: Annotated[str, argument("NAME", "What to call it.")],
    under: Annotated[str, option("ID", "Its parent.", usual="the root")] = "0",
    as_json: Json = False,
) -> None:
    """Add an empty topic to move items into."""
    _apply(context.obj, "new", lambda model: model.new_topic(name, topic_id(under)), as_json)


@edit.command()
def hide(context: typer.Context, topic: Topic, as_json: Json = False) -> None:
    """Leave a topic out of `topics`, the page, the plots and searches."""
    _apply(context.obj, "hide", lambda model: model.hide(topic_id(topic)), as_json)


@edit.command("show")
def unhide(context: typer.Context, topic: Topic, as_json: Json = False) -> None:
    """Bring back a hidden topic."""
    _apply(context.obj, "show", lambda model: model.show(topic_id(topic)), as_json)


@edit.command()
def undo(context: typer.Context, as_json: Json = False) -> None:
    """Take back the last edit or rename."""
    with progress.shown(), tg.editing(context.obj) as model:
        if not (last := model.edits_[-1:]):
            raise InputError(f"{context.obj} has no edit to undo.")
        model.undo()
    show(last, lambda record: [f"undone: {record.summary}"], as_json, None)


@edit.command()
def log(context: typer.Context, output: TableFile = None, as_json: Json = False) -> None:
    """List the edits, the oldest first."""
    check_table(output, context.obj)
    records = tg.load(context.obj).edits_
    show(records, lambda record: [str(record.number), record.summary], as_json, output)


def _apply(path: str, verb: str, change: Callable[[Any], object], as_json: bool) -> None:
    from topicgrove.estimators.base import entry_of, index_of

    with progress.shown(), tg.editing(path) as model:
        require(entry_of(model), f"edit {verb}", path)
        change(model)
    records: Results[Any] = model.edits_[-1:]
    names = index_of(model).outline.names
    made = [f"#{topic} {names[topic]}" for topic in records[0].topics] if verb == "split" else []
    show(records, lambda record: [record.summary, *made], as_json, None)
