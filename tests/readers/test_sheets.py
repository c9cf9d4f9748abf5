"""A spreadsheet's cells are read as they are shown, and its size is known before it is laid out."""

import zipfile

import openpyxl
import pytest
import xlwt

import topicgrove as tg
from topicgrove.readers.tables import sheet_cells

pytestmark = pytest.mark.filterwarnings("error")

ROWS = [["id", "tags", "label"], [7, "sky", "a"], [1234, "sea"], [9, "sun", "b"]]


def xlsx(path, code, rows=ROWS):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.active["A2"].number_format = book.active["A3"].number_format = code
    book.active.merge_cells("C2:C3")
    book.save(path)


def xls(path, code):
    book = xlwt.Workbook()
    sheet = book.add_sheet("s")
    for row, cells in enumerate(ROWS):
        for column, value in enumerate(cells):
            sheet.write(row, column, value, xlwt.easyxf(num_format_str=code if row < 3 else None))
    sheet.merge(1, 2, 2, 2)
    book.save(path)


def cell(text, more="", value=None):
    kind = '"string"' if value is None else f'"float" office:value="{value}"'
    start = f"<table:table-cell office:value-type={kind} {more}>"
    return f"{start}<text:p>{text}</text:p></table:table-cell>"


def row(*cells, times=1):
    return (
        f'<table:table-row table:number-rows-repeated="{times}">{"".join(cells)}</table:table-row>'
    )


def ods(path, *rows):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f'<table:table table:name="a">{"".join(rows)}</table:table>'
        )
    return path


@pytest.mark.parametrize("write", [xlsx, xls])
@pytest.mark.parametrize(
    ("code", "ids"),
    [
        ("000", ("007", "1234")),
        ('"IMG_"00000', ("IMG_00007", "IMG_01234")),
        (r"00\-00;@", ("00-07", "12-34")),
        ("#,##0", ("7", "1234")),
    ],
)
def test_formats_and_merged_cells(tmp_path, write, code, ids):
    write(path := tmp_path / f"t.{write.__name__}", code)
    found = tg.read(path)
    assert (found.ids, found.labels) == ((*ids, "9"), ("a", "a", "b"))


def test_formats_and_merged_cells_of_ods(tmp_path):
    rows = [
        row(*map(cell, ROWS[0])),
        row(cell("007", value=7), cell("sky"), cell("a", 'table:number-rows-spanned="2"')),
        row(cell("1.234", value=1234), cell("sea"), "<table:covered-table-cell/>"),
    ]
    found = tg.read(ods(tmp_path / "t.ods", *rows))
    assert (found.ids, found.labels) == (("007", "1234"), ("a", "a"))


@pytest.mark.parametrize(
    ("code", "tag", "message"),
    [("0.0%", "sky", "'id' is read as 7, without"), ("0", "=A2", "'tags' has a formula")],
)
def test_what_cannot_be_shown_gets_a_warning(tmp_path, code, tag, message):
    xlsx(tmp_path / "t.xlsx", code, [ROWS[0], [7, tag], ROWS[2]])
    with pytest.warns(tg.TopicgroveWarning, match=f"row 2: the column {message}"):
        tg.read(tmp_path / "t.xlsx")


def test_only_filled_cells_count_towards_the_size_of_an_ods(tmp_path):
    gap = '<table:table-cell table:number-columns-repeated="99"/>'
    rows = [row(cell("text")), row(cell("sky")), row(gap, times=600_000)]
    assert len(tg.read(ods(tmp_path / "t.ods", *rows))) == 1
    with pytest.raises(tg.InputError, match="600,003 rows by 100 columns, and the limit"):
        tg.read(ods(tmp_path / "t.ods", *rows, row(gap, cell("x"))))


def test_a_text_that_is_stored_once_counts_each_time(tmp_path, monkeypatch):
    monkeypatch.setattr(sheet_cells, "MAX_SHEET_CHARACTERS", 5_000)
    ods(tmp_path / "t.ods", row(cell("text")), row(cell("a" * 100), times=99))
    xlsx(tmp_path / "t.xlsx", "0", [["text"], *[["a" * 100]] * 99])
    for name in ("t.ods", "t.xlsx"):
        with pytest.raises(tg.InputError, match="over 5,000 characters"):
            tg.read(tmp_path / name)
