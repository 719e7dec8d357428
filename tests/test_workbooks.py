"""Workbooks as people make them give the right rows, or a message with the place and the cause."""

import datetime as dt
import zipfile
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest
import sennit as sn
from support import traced

ECHO = traced(lambda text: text + "")


def save(sheets, *, merged=(), formats=None, hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    for address, number_format in (formats or {}).items():
        sheet[address].number_format = number_format
    book.save("in.xlsx")


def edit_sheet(old, new):
    with zipfile.ZipFile("in.xlsx") as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert any(old in part for part in parts.values())
    with zipfile.ZipFile("in.xlsx", "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part.replace(old, new))


def run(rows="in.xlsx", output=None, **settings):
    return sn.run(ECHO, rows, output, progress=False, **settings)


def outputs(**settings):
    return [row["output"] for row in run(**settings)]


@pytest.mark.parametrize(
    "rows",
    [
        [["id", "Text"], [1, "a"], [], [" "], [2, "text"]],
        [["Report"], ["id", "text"], [1, "a"], [2, "text"]],
        [["Text"], [], ["id", "text"], [1, "a"], [2, "text"]],
        [["By", "Ann"], [], ["id", "text"], [1, "a"], [2, "text"]],
        [[], [None, "Report"], [], [None, "text"], [None, "a"], [None, "text"]],
        [["text"], ["a"], ["text"]],
        [["text"], ["a"], ["text", "a remark"]],
    ],
)
def test_the_header_is_found_and_blank_rows_are_skipped(rows):
    save({"Data": rows}, formats={"Z1000000": "0.0"})
    assert outputs() == ["a", "text"]


def test_the_sheet_is_the_one_with_the_columns_and_a_doubt_is_refused():
    sheets = {"Notes": [["Read me"]], "May": [["text"], ["a"]], "June": [["text"], ["b"]]}
    save(sheets, hidden=["May"])
    assert outputs() == ["b"]
    save(sheets)
    with pytest.raises(ValueError, match='sheets "May", "June" .* sheet="May"'):
        run()
    assert outputs(sheet="June") == ["b"]
    assert sn.evaluate(ECHO, "in.xlsx", label="text", sheet="May", progress=False).outputs == ["a"]
    with pytest.raises(KeyError, match='no sheet "July"; its sheets are "Notes"'):
        run(sheet="July")
    with pytest.raises(KeyError, match='sheet "Notes" has none of the program'):
        run(sheet="Notes")


def test_a_repeated_header_and_a_total_are_run_with_a_notice(capsys):
    save({"Data": [["text"], ["a"], ["text"], ["Total"]]})
    assert outputs() == ["a", "text", "Total"]
    notices = capsys.readouterr().err
    assert "row 3 repeats the header" in notices and "row 4 looks like a total" in notices


def test_a_merged_cell_belongs_to_each_of_its_rows():
    rows = [["id", "Ticket"], [None, "text", "town"], [1, "a", "Cork"], [2], [None, "b"]]
    save({"Data": rows}, merged=["A1:A2", "B1:C1", "B3:B4", "C3:C5"])
    cells = [(row["id"], row["town"], row["output"]) for row in run()]
    assert cells == [(1, "Cork", "a"), (2, "Cork", "a"), (None, "Cork", "b")]


def test_cells_that_are_wanted_as_text():
    cells = [3.0, 1234, dt.date(2024, 1, 2), dt.datetime(2024, 1, 2, 3), None, "#N/A", 1.5e17]
    save({"Data": [["text", "id"], *([cell, 1] for cell in cells)]}, formats={"A3": "00000"})
    *sound, error, rounded = run()
    texts = ["3", "01234", "2024-01-02", "2024-01-02 03:00:00", ""]
    assert [row["output"] for row in sound] == texts
    assert error["error"].startswith('in.xlsx, sheet "Data": cell A7 has the error #N/A')
    assert "cell A8 has the number 1.5e+17, which has lost" in rounded["error"]


def test_a_cell_that_does_not_suit_its_argument_is_named():
    save({"Data": [["count"], [], ["many"]]})
    (row,) = sn.run(sn.trace(lambda count: count + 1)(0), "in.xlsx", progress=False)
    assert row["error"].startswith('in.xlsx, sheet "Data", row 3: count: expected int')


def test_a_formula_gives_its_stored_value_or_is_refused(capsys):
    save({"Data": [["text", "sum"], ["a", "=1+1"]]})
    assert run()[0]["sum"] is None
    assert "cell B2 is a formula without a stored value" in capsys.readouterr().err

    save({"Data": [["text"], ["=1+1"]]})
    with pytest.raises(ValueError, match='sheet "Data": cell A2 is a formula without a stored'):
        run()
    edit_sheet("<v />", "<v>2</v>")
    assert outputs() == ["2"]
    edit_sheet("<v>2</v>", "<v>0</v>")
    with pytest.raises(ValueError, match="cell A2 is a formula without a stored"):
        run()
    edit_sheet('fullCalcOnLoad="1"', "")
    assert outputs() == ["0"]


def test_a_damaged_or_empty_workbook_is_refused():
    save({"Data": []})
    with pytest.raises(ValueError, match="in.xlsx is empty"):
        run()
    Path("in.xlsx").write_bytes(Path("in.xlsx").read_bytes()[:100])
    with pytest.raises(ValueError, match="in.xlsx is not a sound workbook"):
        run()


def test_text_is_written_as_text_and_reads_back():
    texts = ["=1+1", "#N/A", "@x", "007", " a\r\nb\x01 ", "_x000D_"]
    run([{"text": text, "=name": 1} for text in texts], "out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert {cell.data_type for cell in (*sheet[1], *sheet["A"], *sheet["C"])} == {"s"}
    assert [row["output"] for row in run("out.xlsx")] == texts


def test_what_a_cell_cannot_hold_becomes_text_or_is_told_of():
    noon = dt.datetime(2024, 1, 2, 12)
    cells = [2**53 + 1, 7, Decimal("1.5"), noon, noon.replace(tzinfo=dt.UTC), ["é"], True]
    run([{"text": "a", "cell": cell} for cell in cells], "out.xlsx")
    stored = ["9007199254740993", 7, 1.5, noon, "2024-01-02 12:00:00+00:00", '["é"]', True]
    assert [row["cell"] for row in run("out.xlsx")] == stored

    run([{"text": "a" * 40_000}], "out.xlsx")
    assert "output is cut to the 32,767 characters" in run("out.xlsx")[0]["error"]
