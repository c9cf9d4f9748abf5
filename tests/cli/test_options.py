"""Options do what they seem to, and messages name the real cause."""

import threading

import pytest

import topicgrove as tg
from topicgrove import progress
from topicgrove.training.executor import threads

pytestmark = pytest.mark.filterwarnings("ignore::topicgrove.TopicgroveWarning")


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        f"the war of 1812 {'ship sail' if n % 2 else 'farm corn'},{'ab'[n % 2]},{2000 + n % 3}"
        for n in range(60)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["text,party,year", *rows]))
    tg.LSI(2).fit(tg.read("t.csv")).save("m.grove")
    return tmp_path / "t.csv"


def test_stop_words_come_from_a_file(table):
    table.with_name("stop.txt").write_bytes(
        "# Mine: farm\r\nShip | a corn\r\nwar\r\n".encode("utf-16")
    )
    for given in ("en,stop.txt", ["en", "ship", "war"]):
        items = tg.LSI(2).fit(tg.read(table, stop_words=given, max_df=1.0)).items_
        assert set(items.modes["text"].vocabulary) == {"sail", "farm", "corn"}
    with pytest.raises(tg.InputError, match=r"Cannot read stops\.txt"):
        tg.read(table, stop_words="stops.txt")


@pytest.mark.parametrize(
    ("given", "times"), [("stop.txt", 1), ("ship,sail", 1), ("en,stop.txt", 0), ("none", 0)]
)
def test_a_list_that_replaces_the_english_one_is_pointed_out(run, table, given, times):
    table.with_name("stop.txt").write_text("ship\n")
    table.write_text("text\nthe ship and the sail\nwe sail to a farm\nof corn and of war\n")
    done = run(
        "fit", "t.csv", "--model", "lsi", "--topics", 2, "--stop-words", given, "-o", "s.grove"
    )
    assert (done.status, done.err.count("en,stop.txt")) == (0, times)


def test_a_dropped_word_is_named_though_its_plural_stands_in(run, table):
    table.write_text(table.read_text().replace("ship sail", "ship wars"))
    tg.LSI(2).fit(tg.read("t.csv")).save("w.grove")
    done = run("search", "w.grove", "War")
    assert done.out
    assert "dropped 'war', since most items have it; --max-df 1.0 keeps it" in done.err
    assert "--max-df" not in run("search", "w.grove", "wars").err


def test_shares_are_grouped_by_every_column_that_is_given(run, table):
    shares = run("topics", "m.grove", "--by", "party", "--by", "year", "--json").records
    groups = {share["group"]: share["items"] for share in shares}
    assert groups == {f"{party}, {year}": 10 for party in "ab" for year in (2000, 2001, 2002)}


def test_an_option_that_is_given_twice_does_not_vanish_silently(run, table):
    done = run("search", "m.grove", "ship", "--top", 1, "--top", 2, "--no-collapse")
    assert "--top takes one value" in done.err
    assert len(done.out.splitlines()) == 2


@pytest.mark.parametrize(
    ("word", "cure"),
    [("war", "--max-df 1.0"), ("1812", "--stop-words none"), ("oak", "--min-df 1")],
)
def test_an_unknown_word_gets_the_cure_for_its_cause(run, table, word, cure):
    said = run("search", "m.grove", word).err
    assert [
        each for each in ("--max-df 1.0", "--stop-words none", "--min-df 1") if each in said
    ] == [cure]


@pytest.mark.parametrize("name", ["LSI", "HLDA"])
def test_a_frame_keeps_its_index(name):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"text": ["red car", "blue sea", "red sea"]}, index=list("xyz"))
    model = getattr(tg, name)(max_iter=2).set_output(transform="pandas")
    assert list(model.fit_transform(frame).index) == list("xyz")


def test_a_part_of_the_results_is_still_a_table(table):
    pytest.importorskip("pandas")
    hits = tg.load("m.grove").search("ship", collapse=False)
    assert [len(part.to_frame()) for part in (hits[:3], hits + hits[:1], hits.copy())] == [
        3,
        11,
        10,
    ]
    assert list(hits[:0].to_frame().columns) == ["id", "score", "duplicates"]


def test_ctrl_c_is_answered_before_the_running_work_ends(monkeypatch):
    started, answered, waits = threading.Event(), threading.Event(), []
    monkeypatch.setattr(progress, "note", lambda message: answered.set())

    def compile_slowly(_):
        started.set()
        waits.append(answered.wait(10))

    def fit():
        with threads(1) as executor:
            executor.map(compile_slowly, [0])
            started.wait()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit()
    assert waits == [True]
