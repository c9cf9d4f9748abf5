import csv
from functools import cache

import pytest
from contract.roster import OF_ITEMS, quick, themed_texts
from features.samples import stripes


@pytest.fixture(params=OF_ITEMS)
def name(request):
    return request.param


@cache
def _fitted(name):
    texts = themed_texts()
    return quick(name).fit({"text": texts, "title": [text[:7] for text in texts]})


@pytest.fixture
def fitted(name):
    """Of two modes. Shared between tests, so none may change it."""
    return _fitted(name)


@pytest.fixture
def table(tmp_path):
    """Write columns to a CSV file, with the pictures that an `image` column names."""

    def write(**columns):
        for number, picture in enumerate(columns.get("image", ())):
            if picture:
                stripes(number).resize((64, 64)).save(tmp_path / picture)
        with (tmp_path / "items.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
        return tmp_path / "items.csv"

    return write
