"""Generated collections in every format and dialect, and mutations of their files."""

import csv
import gzip
import io
import random
import warnings
import zipfile
from collections import Counter
from datetime import date, timedelta
from functools import partial

import openpyxl
import pandas as pd
import pytest

import topicgrove as tg

TAGS = ["sky", "new york", "café", "na", "null", "1984", "</script>", "[bold]", "it's", 'a "b"']
WORDS = ["sea", "straße", "niño", "007", "text", "image", "id"]
GAPS = [" ", ", ", "; ", "\n", "\r\n", ' "', " | ", "\t", " \\ "]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]


def generate(rng):
    """Rows, and the items that they must give. The first row settles the column's choices."""
    rows, items = [], []
    for number in range(rng.randint(1, 8)):
        tags = rng.sample(TAGS, rng.choice([0, 2, 3]) if number else 2)
        words = rng.choices(WORDS, k=rng.randint(0, 4))
        day = date(2023, 3, 25) + timedelta(rng.randrange(900) if number else 0)
        row = {
            "id": f"00{number}",
            "image": f"a b/#{number}.jpg",
            "tags": tags,
            "caption": "".join(word + rng.choice(GAPS) for word in words),
            "label": rng.choice(["NA", "null", "x, y", None]),
            "date": day,
        }
        tokens = {"tags": Counter(tags), "caption": Counter(words)}
        item = {key: row[key] for key in ("id", "image", "label") if row[key]}
        rows.append(row)
        items.append({**item, "time": str(day), "tokens": {k: v for k, v in tokens.items() if v}})
    return rows, items


def typed(rows, rng):
    """As a grid of texts, with the habits of those who keep a table by hand."""
    names = rng.sample(list(rows[0]), len(rows[0]))
    header = [rng.choice([str, str.upper, " {} ".format])(name) for name in names]
    join = rng.choice([", ".join, ";".join, "|".join, repr])
    dates, slash = rng.choice(DATES), rng.choice("/\\")
    grid = [*rng.choice([[], [["My photos"], []], [["Keywords"]], [["Date", "today"]]]), header]
    for row in rows:
        cells = {
            **row,
            "tags": join(row["tags"]),
            "date": row["date"].strftime(dates),
            "image": row["image"].replace("/", slash),
        }
        grid += [[cells[name] or "" for name in names], *rng.choice([[], [], [[]], [header]])]
    return grid


def as_csv(rows, rng):
    text = io.StringIO()
    ending = rng.choice(["\n", "\r\n", "\r"])
    quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]) if ending == "\r\n" else csv.QUOTE_ALL
    writer = csv.writer(text, delimiter=rng.choice(",;\t|"), lineterminator=ending, quoting=quoting)
    writer.writerows(typed(rows, rng))
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def as_xlsx(rows, rng):
    book = openpyxl.Workbook()
    for row in typed(rows, rng):
        book.active.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def as_json(rows, rng, orients=("records", "split", "index", "columns", "table")):
    frame = pd.DataFrame(rows).astype({"date": str})
    options = {"orient": rng.choice(orients)} if orients else {"orient": "records", "lines": True}
    text = frame.to_json(**options, force_ascii=rng.random() < 0.5)
    return text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-16-le"]))


def as_feather(rows, rng):
    pd.DataFrame(rows).to_feather(data := io.BytesIO(), compression="uncompressed")
    return data.getvalue()


WRITERS = {
    "t.csv": as_csv,
    "t.tsv.gz": lambda rows, rng: gzip.compress(as_csv(rows, rng), mtime=0),
    "t.xlsx": as_xlsx,
    "t.json": as_json,
    "t.jsonl": partial(as_json, orients=()),
    "t.parquet": lambda rows, rng: pd.DataFrame(rows).to_parquet(),
    "t.feather": as_feather,
}


@pytest.mark.filterwarnings("error", "ignore:.*is not Unicode")
@pytest.mark.parametrize("name", WRITERS)
def test_a_generated_collection_reads_back_equal(tmp_path, name):
    for seed in range(40 if name == "t.csv" else 6):
        rng = random.Random(seed)
        rows, items = generate(rng)
        (tmp_path / name).write_bytes(WRITERS[name](rows, rng))
        assert list(tg.inspect(tmp_path / name).items()) == items, seed


def mutated(data, rng):
    if data.startswith(b"PK") and rng.random() < 0.7:  # A checksum would stop most at the door.
        with (
            zipfile.ZipFile(io.BytesIO(data)) as old,
            zipfile.ZipFile(out := io.BytesIO(), "w") as new,
        ):
            for name in old.namelist():
                part = old.read(name)
                new.writestr(name, mutated(part, rng) if "sheet1" in name else part)
        return out.getvalue()
    at = rng.randrange(len(data))
    junk = rng.choice([b"", rng.randbytes(1), bytes([rng.choice(b'",;\n\0\xff[]{}\\ 19<')])])
    return data[:at] + junk + data[at + rng.choice([0, 1, 1, 1, 1, 9, len(data)]) :]


@pytest.mark.parametrize("name", WRITERS)
def test_a_mutated_file_gives_a_collection_or_our_own_error(tmp_path, name):
    refused = 0
    for seed in range(4):
        rng = random.Random(seed)
        data = WRITERS[name](generate(rng)[0], rng)
        for _ in range(10):
            (tmp_path / name).write_bytes(mutated(data, rng))
            with warnings.catch_warnings(action="ignore", category=tg.TopicgroveWarning):
                try:
                    tg.read(tmp_path / name)
                except tg.InputError as error:
                    refused += name in str(error)
    assert refused
