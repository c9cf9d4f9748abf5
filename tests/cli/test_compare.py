import csv

import numpy as np
import pytest

from topicgrove.evaluation.scoring import Trial

QUICK = ("--set", "max_iter=5", "--set", "n_chains=1", "--jobs", 1)


@pytest.fixture
def table(tmp_path):
    random, lines = np.random.default_rng(0), ["text,$tags$,label,split"]
    for row in range(48):
        theme = "abc"[row % 3]
        words = " ".join(f"{theme}word{letter}" for letter in random.choice(list("pqrstuvw"), 12))
        lines.append(f"{words},{theme}1 {theme}2,{theme},{'train' if row % 4 else 'test'}")
    (tmp_path / "posts.csv").write_text("\n".join(lines))
    return tmp_path / "posts.csv"


def test_lists_give_a_row_each_in_json_and_in_a_file(run, table, tmp_path):
    lists = ("--topics", "2,3", "--set", "gamma=[1,1,1],2", "--seeds", 2, "--test", "split=test")
    command = ("compare", table, "--model", "lda", "--model", "hlda", *lists, *QUICK)
    first = run(*command, "--runs", tmp_path / "runs", "--json", "-o", tmp_path / "scores.csv")
    names = ["lda n_components=2", "lda n_components=3", "hlda gamma=[1, 1, 1]", "hlda gamma=2"]
    assert [row["name"] for row in first.records] == ["frequency", "neighbours", *names]
    assert [0 < topic["stability"] <= 1 for topic in first.records[3]["topics"]] == [True] * 3
    assert str(tmp_path / "runs") in first.err
    assert "Delete" not in first.err  # The folder is the user's own.
    saved = list(csv.DictReader((tmp_path / "scores.csv").read_text().splitlines()))
    assert float(saved[3]["perplexity"]) == first.records[3]["scores"]["perplexity"]["mean"]
    assert saved[0]["ami"] == ""

    again = run(*command, "--runs", tmp_path / "runs")
    assert "12 of the runs had been kept" in again.err
    assert "{mean:.3f} ± {sd:.3f}".format(**first.records[3]["scores"]["ami"]) in again.out
    assert "fitted 36 items and tested 12" in again.out


def test_a_model_has_its_own_settings_and_a_plot(run, table, tmp_path):
    model = ("--tags", "$tags$", "--model", "corr-lda:pivot=$tags$,text", "--seeds", 1)
    result = run("compare", table, *model, *QUICK, "--no-runs", "-q", "--plot", tmp_path / "a.svg")
    assert (result.status, result.err) == (0, "")
    for text in (result.out, (tmp_path / "a.svg").read_text()):
        assert "corr-lda pivot=$tags$" in text
        assert "tag F1" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Give --model"),
        ("--model lda --model ldda", "Did you mean 'lda'"),
        ("--model hlda --topics 5", "(--topics). It works with symcorr-lda, "),
        ("--model lda --topics 5,0", "lda n_components=0: "),
        ("--model lda:depth=3", "lda has no setting called 'depth'"),
        ("--model lda --model corr-lda:pivot=txt", "'text'"),
        ("--model lda --set eta.txt=1", "'text'"),
        ("--model lda --set random_state=1", "--seed"),
        ("--model lda --test split=tset", "it holds test, train"),
        ("--model lda --test splt=test", "Did you mean 'split'"),
        ("--model lda --test split=test --folds 2", "Give one of them"),
        ("--model lda --folds 1", "--folds"),
        ("--model lda --mode tags", "no mode of tokens called 'tags'"),
        ("--model lda --plot a.gif", ".png"),
        ("--model lda -o TABLE", "it is the source"),
        ("--model lda --runs TABLE", "Cannot keep runs"),
        ("--model lda --set preset=ours", "'paper'"),
        ("--preset paper --model lda", "takes no --model"),
        ("--preset papr", "'paper' or 'ours'"),
    ],
)
def test_bad_options_are_refused_before_any_run(run, table, monkeypatch, arguments, message):
    monkeypatch.delattr(Trial, "of_baseline")
    result = run("compare", table, *(table if a == "TABLE" else a for a in arguments.split()))
    assert result.status == 2
    assert message in result.err
