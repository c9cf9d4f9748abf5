"""Input that could be misread is never read in silence."""

import pandas as pd
import pytest
from reference.downloads import write

import topicgrove as tg

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("text", "page"),
    [
        ("hezké město a řeka, dobrý den", "cp1250"),
        ("gyönyörű erdő és folyó", "cp1250"),
        ("güneş ve dağ, sıcak çay", "cp1254"),
        ("graži sostinė ir upė", "cp1257"),
    ],
)
def test_text_that_is_not_unicode_is_named_once(tmp_path, text, page):
    files = ["t.csv", "d/a.txt", "d/b.txt", "shards/a.csv", "shards/b.csv"]
    write(tmp_path, dict.fromkeys(files, f"text\n{text}".encode(page)))
    for source in ("t.csv", "d", "shards"):
        with pytest.warns(tg.TopicgroveWarning, match="not Unicode.*give --encoding") as caught:
            tg.read(tmp_path / source)
        assert len(caught) == 1
        assert text.split()[0] in tg.read(tmp_path / source, encoding=page).modes["text"].vocabulary


@pytest.mark.parametrize(
    "text", ["crème brûlée", "blåbær og fløde", "það er góður dagur", "così è"]
)
def test_western_text_needs_no_option(tmp_path, text):
    write(tmp_path, {"t.csv": f"text\n{text}".encode("cp1252")})
    with pytest.warns(tg.TopicgroveWarning, match="Windows-1252"):
        assert set(tg.read(tmp_path / "t.csv").modes["text"].vocabulary) == set(text.split())


def test_a_row_of_totals_is_no_item(tmp_path):
    write(
        tmp_path, {"t.csv": "id,tags,n\n1,a,3\n2,b,4\nTotal,,7\n", "u.csv": "id,tags\n1,a\nsum,b"}
    )
    found = tg.read(tmp_path / "t.csv")
    assert (found.ids, found.reading.skipped) == (("1", "2"), {"rows of totals": ["line 4"]})
    assert tg.read(tmp_path / "u.csv").ids == ("1", "sum")


@pytest.mark.parametrize("footer", ["Total,7", "\nExported on Monday,"])
def test_what_may_be_a_footer_is_kept_and_named(tmp_path, footer):
    write(tmp_path, {"t.csv": f"text,n\na,3\n{footer}\n"})
    with pytest.warns(tg.TopicgroveWarning, match="footer"):
        assert len(tg.read(tmp_path / "t.csv")) == 2


def test_columns_without_a_role_are_named(tmp_path):
    write(tmp_path, {"t.csv": "title,text,labels\nA,sky,x\n"})
    with pytest.warns(tg.TopicgroveWarning, match="'labels' is not read.*--label"):
        shown = str(tg.inspect(tmp_path / "t.csv"))
    assert "columns without a role: 'title', 'labels'" in shown
    assert "1 token in 1 item;" in shown


def test_a_vocabulary_is_no_document(tmp_path):
    write(tmp_path, {"ap.dat": "2 0:2 1:1\n", "vocab.txt": "sky\nsea\n"})
    with pytest.raises(tg.InputError, match=r"holds counts in 'ap\.dat'"):
        tg.read(tmp_path)
    assert tg.read(tmp_path, format="texts").ids == ("vocab.txt",)


@pytest.mark.parametrize("odd", ["urls.txt", "docs.csv"])
def test_an_odd_file_among_texts_is_named(tmp_path, odd):
    write(tmp_path, dict.fromkeys(["pos/1.txt", "neg/2.txt", odd], "text"))
    with pytest.warns(tg.TopicgroveWarning, match=odd):
        tg.read(tmp_path)


def test_shards_follow_the_rules_of_other_folders(tmp_path):
    write(tmp_path, dict.fromkeys(["training.csv", "eval.csv", "@eaDir/eval.csv"], "text\nsky\n"))
    assert len(tg.read(tmp_path)) == 2
    assert len(tg.read(tmp_path, where={"split": "training"})) == 1


def test_a_picture_in_a_hub_repository_does_not_hide_its_shards(tmp_path):
    shard = pd.DataFrame({"text": ["sky", "sea"]}).to_parquet()
    write(tmp_path, {"data/train-00000-of-00001.parquet": shard, "assets/teaser.png": b""})
    assert tg.read(tmp_path).modes["text"].vocabulary == ("sea", "sky")


@pytest.mark.parametrize(("name", "cure"), [("v.npy", "--embedding"), ("d.zip", "Unpack")])
def test_a_file_that_is_no_source_gets_its_cure(tmp_path, name, cure):
    write(tmp_path, {name: "x"})
    with pytest.raises(tg.InputError, match=cure):
        tg.read(tmp_path / name)
