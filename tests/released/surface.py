"""The public names, parameters, fields and flags, one a line.

cd tests && python -m released.surface > released/surface.txt
"""

import dataclasses
import inspect

from typer.main import get_command

import topicgrove as tg
from topicgrove.cli.app import app
from topicgrove.data import (
    alignments,
    answers,
    changes,
    comparison,
    curation,
    edits,
    findings,
    modes,
    relations,
    topics,
)
from topicgrove.data.experiment import Experiment
from topicgrove.evaluation import links, metrics, paper, splits
from topicgrove.features.summary import Summary
from topicgrove.library.carry import CarriedEdit
from topicgrove.library.sidecars.plan import Change
from topicgrove.queries.audit import Audit
from topicgrove.storage.tables import Results

# Users get these from methods. Their fields are promised, but not their classes' names.
RECORDS = [
    *(answers.Annotation, answers.Classification, answers.ShotHit, curation.ShotReport),
    *(
        curation.Share,
        topics.Topic,
        topics.Placement,
        topics.Proportions,
        topics.PivotShares,
        relations.Moment,
    ),
    *(relations.RelatedTopic, relations.SubTopic, relations.CommonTopic, relations.LayeredTopic),
    *(alignments.Alignment, alignments.Translations, comparison.ModelScores, comparison.Score),
    *(
        comparison.TopicScores,
        Change,
        paper.Protocol,
        changes.Change,
        edits.EditRecord,
        CarriedEdit,
    ),
    *(
        findings.DuplicateGroup,
        findings.Finding,
        findings.Shift,
        findings.SampledItem,
        findings.FileChange,
    ),
]
CONTAINERS = [topics.TopicTree, topics.TopicList, alignments.Alignments, Results]
TUPLES = [links.AlignmentScores, metrics.Agreement, metrics.TagScores]
# Of these, only a part is promised.
PARTS = {
    tg.Collection: "ids modes pictures labels times take",
    modes.TokenMode: "counts vocabulary",
    modes.VectorMode: "vectors",
    splits.HeldOut: "seen hidden",
    Summary: "items to_dict",
    Experiment: "records",
    Audit: "shifts",
}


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
    for record in TUPLES:
        yield f"{record.__name__}({', '.join(record._fields)})"
    for owner, names in PARTS.items():
        known = {*dir(owner), *inspect.get_annotations(owner)}
        yield from (f"{owner.__name__}.{name}" for name in names.split() if name in known)


def commands():
    found = get_command(app).commands
    verbs = {f"edit {verb}": command for verb, command in found["edit"].commands.items()}
    for name, command in (found | verbs).items():
        for parameter in command.params:
            is_unset = parameter.default is None or parameter.default is False
            default = "" if is_unset else f" = {parameter.default}"
            yield f"topicgrove {name} {' '.join(parameter.opts)}{default}"


def lines():
    return [*python(), *results(), *commands()]


if __name__ == "__main__":
    print(*lines(), sep="\n")
