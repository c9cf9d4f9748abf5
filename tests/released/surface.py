"""The public names, parameters, fields and flags, one a line.

cd tests && python -m released.surface > released/surface.txt
"""

import dataclasses
import inspect

from typer.main import get_command

import topicgrove as tg
from topicgrove.cli.app import app
from topicgrove.data import alignments, answers, comparison, curation, relations, topics
from topicgrove.evaluation import paper
from topicgrove.sidecars.plan import Change
from topicgrove.storage.tables import Results

# Users get these from methods. Their fields are promised, but not their classes' names.
RECORDS = [
    *(answers.Annotation, answers.Classification, answers.ShotHit, curation.ShotReport),
    *(curation.Share, topics.Topic, topics.Placement, topics.Proportions, relations.Moment),
    *(relations.RelatedTopic, relations.SubTopic, relations.CommonTopic, relations.LayeredTopic),
    *(alignments.Alignment, alignments.Translations, comparison.ModelScores, comparison.Score),
    *(Change, paper.Protocol),
]
CONTAINERS = [topics.TopicTree, topics.TopicList, alignments.Alignments, Results]


def signature(function):
    found = inspect.signature(function)
    kept = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    return str(found.replace(parameters=kept, return_annotation=found.empty))


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("topicgrove")


def members(owner):
    """Those that scikit-learn adds vary with its version."""
    for name in dir(owner):
        member = inspect.getattr_static(owner, name)
        function = inspect.unwrap(member) if inspect.isfunction(member) else None
        if name.startswith("_"):
            continue
        if is_ours(function):
            yield f"{name}{signature(function)}"
        elif isinstance(member, property) and is_ours(member.fget):
            yield name


def python():
    for module in (tg, tg.evaluation, paper):
        for name in module.__all__:
            thing, where = getattr(module, name), f"{module.__name__}.{name}"
            is_estimator = hasattr(thing, "fit")
            if inspect.isfunction(thing) or is_estimator:
                yield f"{where}{signature(thing)}"
            else:
                yield where
            if is_estimator:
                yield from (f"{where}.{member}" for member in members(thing))


def results():
    for record in RECORDS:
        yield from (f"{record.__name__}.{field.name}" for field in dataclasses.fields(record))
    for container in CONTAINERS:
        yield from (f"{container.__name__}.{member}" for member in members(container))


def commands():
    for name, command in get_command(app).commands.items():
        for parameter in command.params:
            default = "" if parameter.default in (None, False) else f" = {parameter.default}"
            yield f"topicgrove {name} {' '.join(parameter.opts)}{default}"


def lines():
    return [*python(), *results(), *commands()]


if __name__ == "__main__":
    print(*lines(), sep="\n")
