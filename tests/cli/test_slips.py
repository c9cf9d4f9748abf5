"""Slips in a table that would otherwise pass in silence."""

import pytest
from photo_files import picture

import topicgrove as tg

TEXTS = ["sea sand wave", "snow ski lift"] * 10


def test_a_picture_in_two_splits_is_called_a_leak(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.jpg").write_bytes(picture())
    (tmp_path / "t.csv").write_text("image,split\na.jpg,train\nb.jpg,train\na.jpg,test\n")
    with pytest.warns(tg.TopicgroveWarning, match=r"leak: .a\.jpg.\. "):
        assert len(tg.read(tmp_path / "t.csv")) == 2


def test_audit_names_the_items_that_it_could_not_read():
    model = tg.LDA(2, max_iter=5).fit([*TEXTS, ""])
    lines = str(model.audit()).splitlines()
    assert lines[-2:] == ["not checked, since nothing of them could be read: 1", "    20"]


def test_a_formula_finds_a_column_in_any_case_and_warns_of_two_spellings(tmp_path):
    parties = ["Left", "Right"] * 9 + ["Left", "right"]
    rows = "".join(f"{text},{party}\n" for text, party in zip(TEXTS, parties, strict=True))
    (tmp_path / "t.csv").write_text(f"Text,Party\n{rows}")
    model = tg.LDA(2, max_iter=5).fit(tg.read(tmp_path / "t.csv"))
    with pytest.warns(tg.TopicgroveWarning) as caught:
        assert "party[T.Right]" in {effect.term for effect in model.effects("party")}
    assert any("'right' and 'Right' count as two groups" in str(w.message) for w in caught)
