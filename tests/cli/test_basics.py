"""What needs no fitted model: options, streams and exit statuses."""

import inspect
import subprocess
import sys

import pytest

import topicgrove as tg
from topicgrove.cli import app, source_options
from topicgrove.cli.options import parse_settings
from topicgrove.models.registry import MODELS


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text(
        'id,tags,split\n007,"New York,[bold]x[/bold],:cat:",train\n'
        '8,"\x1b[2Jsky,sea",val\n9,,test\n'
    )
    return path


def test_help_loads_no_numerical_package():
    script = (
        "import sys; from topicgrove.cli import main\n"
        "for command in ([], ['fit'], ['transform'], ['inspect']):\n"
        "    assert main([*command, '--help']) == 0\n"
        "assert not {'numba', 'cv2', 'sklearn', 'scipy'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_version(run):
    assert run("--version").out == f"topicgrove {tg.__version__}\n"


def test_models(run):
    assert [entry["name"] for entry in run("models", "--json").records] == list(MODELS)
    assert [line.split()[0] for line in run("models").out.splitlines()] == list(MODELS)


def test_an_option_has_the_default_of_its_keyword():
    keywords = {"seed": "random_state", "jobs": "n_jobs"}
    calls = {
        "search": tg.LDA.search,
        "compare": tg.compare,
        "align": tg.HMBiTAM.align,
        "lexicon": tg.HMBiTAM.translations,
        "fit": tg.HSymCorrLDA,
    }
    for name, call in calls.items():
        own = inspect.signature(getattr(app, name)).parameters.values()
        defaults = {keywords.get(each.name, each.name): each.default for each in own}
        pairs = [
            (defaults[key], each.default)
            for key, each in inspect.signature(call).parameters.items()
            if defaults.get(key) is not None
        ]
        assert pairs, name
        assert all(option == keyword for option, keyword in pairs), (name, pairs)


def test_the_source_options_are_the_keywords_of_read():
    keywords = set(inspect.signature(tg.read).parameters) - {"source", "like", "cache"}
    assert set(source_options._SOURCE_OPTIONS) == keywords | {"no_cache"}


def test_source_options_reach_read(run, table, monkeypatch):
    seen = {}
    read = tg.read

    def spy(source, **keywords):
        seen.update(keywords)
        return read(source, **keywords)

    monkeypatch.setattr("topicgrove.features.summary.read", spy)
    flags = (
        "--min-df 0 --max-df 1.0 --no-cache --strict --text= --where split=train --where split=val"
    )
    assert run("inspect", table, *flags.split()).status == 0
    assert seen == {
        "min_df": 0,
        "max_df": 1.0,
        "cache": False,
        "strict": True,
        "text": [],
        "where": {"split": ["train", "val"]},
    }
    assert isinstance(seen["max_df"], float)


def test_inspect_json(run, table):
    assert run("inspect", table, "--items", "--json").records == [
        {"id": "007", "tokens": {"tags": {"new york": 1, "[bold]x[/bold]": 1, ":cat:": 1}}},
        {"id": "8", "tokens": {"tags": {"\x1b[2jsky": 1, "sea": 1}}},
        {"id": "9", "tokens": {}},
    ]
    assert run("inspect", table, "--json").records == [tg.inspect(table).to_dict()]


@pytest.mark.parametrize("flags", [[], ["--items"]])
def test_users_text_stays_text(run, table, flags):
    out = run("inspect", table, *flags).out
    assert all(tag in out for tag in ("[bold]x[/bold]", ":cat:", r"\x1b[2jsky"))
    assert "\x1b" not in out


def test_a_warning_is_one_line_on_standard_error(run, table):
    table.write_text("image,keyword\na.jpg,sky\n")
    done = run("inspect", table, "--json")
    assert len(done.records) == 1
    assert done.err.startswith("warning: ")
    assert done.err.count("\n") == 1


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("inspect absent\x1b.csv", r"absent\x1b.csv"),
        ("inspect t.csv --where split", "such as split=train"),
        ("inspect t.csv --min-df many", "--min-df is 'many'"),
        ("inspect t.csv --features colour", "Did you mean 'color'"),
        ("fit t.csv -o m.grove --topics 5", "--detail"),
        ("fit t.csv -o t.csv", "it is the source"),
        ("fit absent.csv -o no/m.grove", "Cannot write no/m.grove"),
        ("fit t.csv -o m.grove --set depth", "such as max_iter=200"),
        ("transform m.grove --where split=test", "no SOURCE to read. Leave out --where"),
        ("transform m.grove --documents ids", "Leave out --documents"),
        ("fit t.csv -o m.grove --from m.grove --checkpoint-every 5", "out --checkpoint-every"),
        ("search m.grove --like 8 --no-blend", "Leave out --no-blend"),
        ("annotate m.grove --exiftool a --naming x.xmp", "Give --write-xmp too"),
        ("info m.grove --plot a.gif", ".png, .pdf or .svg"),
        ("topics m.grove -o g.graphml --by time", "Leave out --by"),
        ("topics m.grove --plot p.png --by time --pictures", "Leave out --pictures"),
        ("topics m.grove --plot p.png --root .", "Give both"),
        ("topics m.grove --show graph", "Give --plot"),
        ("topics m.grove --plot p.png --show words", "Give --topic"),
        ("topics m.grove --topic 1", "--show words or trends"),
        ("topics m.grove --epoch 1990", "--show graph"),
    ],
)
def test_bad_input_is_one_line_and_status_2(run, table, monkeypatch, command, message):
    monkeypatch.chdir(table.parent)
    done = run(*command.split(" "))
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err


def test_settings():
    entries = ["max-iter=5", "tol=1e-3", "a=auto", "b=1,2.5", "c=False", "w.tags=3", "w.a.b=0.5"]
    assert parse_settings(entries) == {
        "max_iter": 5,
        "tol": 0.001,
        "a": "auto",
        "b": (1, 2.5),
        "c": False,
        "w": {"tags": 3, "a.b": 0.5},
    }
    with pytest.raises(tg.InputError, match="both"):
        parse_settings(["w=1", "w.tags=3"])


def test_ctrl_c_ends_with_one_word(run, table, monkeypatch):
    def interrupt(*arguments, **keywords):
        raise KeyboardInterrupt

    monkeypatch.setattr("topicgrove.features.summary.read", interrupt)
    done = run("inspect", table)
    assert (done.status, done.out, done.err.strip()) == (130, "", "Interrupted.")


@pytest.mark.parametrize("rows", [1, 2_000])
def test_a_closed_pipe_is_quiet(table, rows):
    table.write_text("tags\n" + "sky sea\n" * rows)
    command = [sys.executable, "-m", "topicgrove", "inspect", table, "--items"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 1


def test_an_output_replaces_only_its_own_kind(tmp_path, run):
    model, page, photo, source = (tmp_path / n for n in ("model", "page", "a.jpg", "t.csv"))
    source.write_text("text\n" + "red car\nblue sea\n" * 5)
    photo.write_bytes(b"a photo")
    fit, report = ("fit", source, "--model", "lsi", "--topics", "2", "-o"), ("report", model, "-o")
    for command in 2 * [(*fit, model), (*report, page), ("rename", model, "#1", "mine")]:
        assert run(*command).status == 0
    for command in [(*fit, photo), (*fit, page), (*report, photo), ("align", source, "-o", photo)]:
        assert "exists and is no" in run(*command).err
    assert photo.read_bytes() == b"a photo"
