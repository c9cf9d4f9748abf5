import json

import numpy as np

import topicgrove as tg


def test_the_summary_counts_what_was_read_and_what_would_be_dropped(tmp_path):
    (tmp_path / "a.jpg").touch()
    (tmp_path / "t.csv").write_text(
        "image,tags,text,label\na.jpg,sky;sea,the cat,x\nb.jpg,sky,cat cat,x\n,,,y\n"
    )
    summary = tg.inspect(tmp_path / "t.csv", min_df=2)
    facts = json.loads(json.dumps(summary.to_dict()))
    assert (facts["items"], facts["empty_items"]) == (3, 1)
    assert facts["pictures"]["missing"] == {"count": 1, "examples": ["b.jpg"]}
    assert facts["labels"] == {"count": 2, "examples": ["x", "y"]}
    tags, text = facts["modes"]["tags"], facts["modes"]["text"]
    assert (tags["separator"], tags["items"], tags["tokens"]) == ("semicolon", 2, 3)
    assert tags["kept"]["examples"] == ["sky"]
    assert [words["examples"] for words in tags["dropped"].values()] == [["sea"]]
    assert text["dropped"]["stop words"]["examples"] == ["the"]
    assert next(summary.items())["tokens"]["text"] == {"cat": 1, "the": 1}
    assert "1 not found" in str(summary)


def test_it_takes_what_fit_takes():
    assert list(tg.inspect(np.array([[0, 2]])).items()) == [
        {"id": "0", "tokens": {"words": {"1": 2}}}
    ]
    assert "2 tokens in 1 item;" in str(tg.inspect(["red car"]))


def test_counts_need_no_source(tmp_path):
    (tmp_path / "c.ldac").write_text("1 0:2\n1 1:3\n")
    assert tg.inspect(counts={"words": tmp_path / "c.ldac"}).to_dict()["items"] == 2
