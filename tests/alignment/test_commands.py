import csv
import random
from pathlib import Path

import pytest

import topicgrove as tg
from topicgrove.cli import main

N_PAIRS = 400
SUBJECTS = {"water": "rive", "money": "banque"}  # How each translates "bank".


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Word-for-word translations, in which every target starts with a word of its own."""
    folder, rng = tmp_path_factory.mktemp("bitext"), random.Random(0)
    pairs, ids, gold = [], [], []
    for row in range(N_PAIRS):
        subject = list(SUBJECTS)[row // 10 % 2]
        words = rng.sample(["bank", "=sum", *(f"{subject}{n}" for n in range(10))], 5)
        others = [SUBJECTS[subject] if word == "bank" else f"{word}e" for word in words]
        pairs.append(f"{' '.join(words)} ||| euh {' '.join(others)}")
        ids.append(f"{subject}-{row // 10}")
        gold.append(" ".join(f"{at}-{at + 1}" for at in range(5)))
    for name, lines in {"bitext": pairs, "ids": ids, "gold": gold}.items():
        (folder / name).write_text("".join(f"{line}\n" for line in lines))
    return folder


@pytest.fixture(scope="module")
def model(files):
    path = files / "model.grove"
    arguments = ["--documents", files / "ids", "--topics", 2, "-o", path, "--jobs", 1, "-q"]
    assert main(list(map(str, ["align", files / "bitext", *arguments]))) == 0
    return path


@pytest.fixture(autouse=True)
def _in_folder(files, model, monkeypatch):
    monkeypatch.chdir(files)


def test_links_go_to_standard_output_and_scores_to_standard_error(run, files):
    done = run("align", "bitext", "--gold", "gold", "-o", "one.grove", "--jobs", 1)
    lines = done.out.splitlines()
    assert lines == list(tg.load("one.grove").align(tg.read_bitext("bitext")).lines())
    scores = tg.evaluation.alignment_scores(lines, files / "gold")
    assert scores.aer < 0.15
    assert done.err.splitlines()[-1] == f"{N_PAIRS} gold pairs: {scores}"
    assert "one topic" in run("lexicon", "one.grove").err


def test_new_text_keeps_its_lines(run, files):
    (files / "en").write_text("water1 bank unheard\n\nmoney2\nmoney3\n")
    (files / "fr").write_text("euh water1e rive inouï\nrien\n\neuh money3e")
    done = run("align", "en", "fr", "--using", "model.grove", "--links", "intersection")
    lines = done.out.splitlines()
    assert lines[0].startswith("0-1 1-2")
    assert lines[1:] == ["", "", "0-1"]
    assert done.err.count("warning") == 1
    assert "lines 2, 3: a side is empty" in done.err
    records = run("align", "en", "fr", "--using", "model.grove", "--json").records
    assert records[1] == {"line": 2, "links": [], "probabilities": []}
    assert 0.5 < records[3]["probabilities"][records[3]["links"].index([0, 1])] <= 1


@pytest.mark.parametrize("links", ["forward", "reverse", "union", "grow-diag-final-and"])
def test_each_kind_of_links_is_the_librarys(run, links):
    expected = tg.load("model.grove").align(tg.read_bitext("bitext"), links=links).lines()
    done = run("align", "bitext", "--using", "model.grove", "--links", links)
    assert done.out.splitlines() == list(expected)


def test_gold_is_checked_before_the_fit(run, files):
    (files / "short.gold").write_text("0-1\n4-5 5-5\n")
    done = run("align", "bitext", "--gold", "short.gold", "--gold-lines", "last", "-o", "no.grove")
    assert (done.status, done.out, len(done.err.splitlines())) == (2, "", 1)
    assert f"short.gold, line 2: the link 5-5 lies outside line {N_PAIRS} of bitext" in done.err
    assert not (files / "no.grove").exists()


def test_a_words_translations_by_topic(run):
    (record,) = run("lexicon", "model.grove", "Bank", "--json").records
    best = {int(id): pairs[0][0] for id, pairs in record["by_topic"].items()}
    assert sorted(best.values()) == ["banque", "rive"]
    assert run("lexicon", "model.grove", "--top", 1, "--json").records[0]["word"] == "bank"
    lines = run("lexicon", "model.grove", "bank", "--topic", 1).out.splitlines()
    assert len(lines) == 3
    assert lines[2].startswith("  #1 ")
    assert f"\t{best[1]} " in lines[2]
    (back,) = run("lexicon", "model.grove", "rive", "--side", "target", "--json").records
    assert back["overall"][0][0] == "bank"


def test_a_documents_lexicon_is_written_as_moses_reads_it(run, files):
    Path("article.txt").write_text("Bank water1\n", encoding="utf-8-sig")
    tables = {}
    for name in "lex.f2e", "lex.e2f":
        assert run("lexicon", "model.grove", "--document", "article.txt", "-o", name).status == 0
        rows = [line.split(" ") for line in Path(name).read_text("utf-8").splitlines()]
        tables[name] = {(drawn, given): float(chance) for drawn, given, chance in rows}
    assert {given for _, given in tables["lex.f2e"]} == {"bank", "water1", "NULL"}
    assert tables["lex.f2e"]["rive", "bank"] > 0.75
    assert tables["lex.e2f"]["bank", "rive"] > 0.8


def test_a_lexicon_is_exact_in_tsv_and_no_formula_in_csv(run, files):
    for name in ("words.tsv", "words.csv"):
        assert run("lexicon", "model.grove", "--topic", 0, "-o", name).status == 0
    rows = [line.split("\t") for line in (files / "words.tsv").read_text().splitlines()]
    expected = list(tg.load("model.grove").lexicon(topic=0))
    assert [(a, b, pytest.approx(float(p), rel=1e-4)) for a, b, p in rows] == expected
    assert ["=sum", "=sume"] in [row[:2] for row in rows]
    table = csv.DictReader((files / "words.csv").read_text().splitlines())
    assert "'=sum" in [row["word"] for row in table]


def test_topics_show_both_languages_and_keep_a_new_name(run, files):
    (files / "named.grove").write_bytes((files / "model.grove").read_bytes())
    assert run("rename", "named.grove", 1, "Mine").status == 0
    header, *rows = run("topics", "named.grove").out.splitlines()
    assert header.split()[-4:] == ["source", "words", "target", "words"]
    topic = run("topics", "named.grove", "--json").records[1]
    (row,) = (row for row in rows if "Mine" in row)
    assert all(topic["top"][side][0][0] in row for side in ("source", "target"))


def test_transform_places_documents(run):
    fitted = run("transform", "model.grove", "--json").records
    anew = run("transform", "model.grove", "bitext", "--documents", "ids", "--json").records
    for records in (fitted, anew):
        assert len(records) == N_PAIRS // 10
        assert len({(each["id"][:5], each["topics"][0] > 0.5) for each in records}) == 2


def test_a_variant_and_its_page(run, files):
    options = ["--model", "bitam", "--set", "variant=2", "--jobs", 1, "--report", "b.html"]
    assert len(run("align", "bitext", *options).out.splitlines()) == N_PAIRS
    assert "<html" in (files / "b.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("transform model.grove bitext --text a", "Leave out --text"),
        ("fit bitext --model hm-bitam -o a.grove", "topicgrove align BITEXT"),
        ("fit bitext --format lines -o a.grove", "Give it to `topicgrove align`"),
        ("compare bitext --model lda --model bitam", "topicgrove align BITEXT --gold"),
        ("align bitext --using model.grove --topics 3", "fits nothing. Leave out --topics"),
        ("align bitext --documents ids -o ids", "it is the source"),
        ("align bitext --report bitext", "would replace bitext"),
        ("align bitext --gold-lines last", "Give --gold FILE"),
        ("align - --gold -", "only once"),
        ("lexicon model.grove --topic 2", "from 0 to 1"),
        ("lexicon model.grove bank -o a.tsv", "the whole lexicon"),
        ("lexicon model.grove -o a.txt", ".tsv, .csv or .parquet"),
        ("lexicon model.grove --document a.txt", "Add -o"),
        ("lexicon model.grove --document none.txt -o a.f2e", "none.txt"),
        ("lexicon model.grove --side target -o a.f2e", "Leave out --side"),
        ("lexicon model.grove unheard", "unheard"),
    ],
)
def test_what_cannot_work_says_why_in_one_line(run, command, message):
    done = run(*command.split())
    assert (done.status, done.out, len(done.err.splitlines())) == (2, "", 1)
    assert message in done.err


def test_other_models_and_bitext_do_not_mix():
    with pytest.raises(tg.InputError, match="Give it to HMBiTAM"):
        tg.LSI(1).fit(tg.read_bitext("bitext"))
    with pytest.raises(tg.InputError, match="hm-bitam aligns bitext"):
        tg.compare(["a b"], [tg.HMBiTAM()])
