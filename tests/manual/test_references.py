"""What the manual points to exists, and what is public is in the manual."""

import inspect
import re

import pytest
from manual.pages import PAGES, REPOSITORY, anchors, code_spans, links, read
from manual.running import OTHER_PROGRAMS, commands

import topicgrove as tg
from topicgrove.evaluation import paper

ESTIMATORS = [name for name in tg.__all__ if hasattr(getattr(tg, name), "fit")]
IN_FULL = [tg.HSymCorrLDA, tg.LDA, tg.HMBiTAM]  # docs/api.md shows all that these inherit.


def broken_links(page, markdown):
    broken = []
    for link in links(markdown):
        name, _, anchor = link.partition("#")
        target = (REPOSITORY / page).parent / name if name else REPOSITORY / page
        if not target.exists() or (anchor and anchor not in anchors(read(target))):
            broken.append(link)
    return broken


def words_in_code(page):
    return set(re.findall(r"\w+", " ".join(code_spans(read(page)))))


def own_members(estimator):
    ours = [base for base in estimator.__mro__ if base.__module__.startswith("topicgrove")]
    return {name for base in ours for name in vars(base) if not name.startswith(("_", "set_"))}


def test_links_and_anchors_resolve():
    broken = {page: found for page in PAGES if (found := broken_links(page, read(page)))}
    assert broken == {}


def test_a_broken_link_is_found():
    markdown = (
        "[a](#limits) [b](#limit) [c](docs/inputs.md#ready-vectors) [d](docs/inputs.md#vectors)\n\n"
        '| x |\n|---|\n| ![e](absent.png) |\n\n<img src="gone.png">'
    )
    expected = ["gone.png", "#limit", "docs/inputs.md#vectors", "absent.png"]
    assert broken_links("README.md", markdown) == expected


def test_the_readme_lists_every_page():
    listed = set(links(read("README.md")))
    assert {page for page in PAGES if page.startswith("docs/")} - listed == set()


def test_the_source_and_its_help_name_pages_that_exist():
    files = [
        p for part in ("src", "tests", "benchmarks") for p in (REPOSITORY / part).rglob("*.py")
    ]
    named = {page for path in files for page in re.findall(r"\bdocs/[\w/-]+\.md", read(path))}
    assert "docs/file-format.md" in named
    assert named - set(PAGES) == set()


def test_the_flags_in_the_text_exist():
    """A benchmark's flags are its own."""
    real = {"--help", "--version"}
    real |= {flag for command in commands().values() for p in command.params for flag in p.opts}
    named = {
        (page, flag)
        for page in set(PAGES) - {"docs/benchmarks.md"}
        for span in code_spans(read(page))
        if span.partition(" ")[0] not in OTHER_PROGRAMS
        for flag in re.findall(r"(?<![\w-])--[a-z][a-z-]*", span)
    }
    assert len(named) > 50
    assert {(page, flag) for page, flag in named if flag not in real} == set()


def test_the_api_reference_has_every_public_name():
    public = {*tg.__all__, *tg.evaluation.__all__, *paper.__all__} - {"evaluation"}
    assert set(re.findall(r"^::: \S+\.(\w+)$", read("docs/api.md"), re.M)) == public


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimators_settings_and_methods_are_described(name):
    row = next(line for line in read("docs/python.md").splitlines() if f"`{name}`" in line)
    estimator = getattr(tg, name)
    settings = set(inspect.signature(estimator).parameters) - {"n_jobs", "random_state", "verbose"}
    assert settings - words_in_code(f"docs/{links(row)[0]}") == set()
    shown = {*vars(estimator), *re.findall(r"\w+", read("docs/api.md"))}.union(
        *map(own_members, IN_FULL)
    )
    assert own_members(estimator) - shown == set()
    assert [each for each in own_members(estimator) if not getattr(estimator, each).__doc__] == []
