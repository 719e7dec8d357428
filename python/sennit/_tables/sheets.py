"""The cells of a workbook's sheets, with what formulas, merging and formats make of them."""

from __future__ import annotations

import datetime
import re
import warnings
import zipfile
from typing import Any, NamedTuple

import openpyxl
from openpyxl.styles.numbers import is_datetime

_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_ASKS_FOR_CALCULATION = re.compile(rb'fullCalcOnLoad="(1|true)"')

#: A spreadsheet keeps 15 digits, so a whole number from here on may not be the one that was typed.
FIRST_INEXACT_NUMBER = 10**15


class Cell(NamedTuple):
    """A cell that is not empty."""

    value: Any
    address: str  #: Such as "B3". A merged cell has that of its first place in all its rows.
    number_format: str = ""
    is_error: bool = False
    lacks_value: bool = False  #: Whether it is a formula whose value is not stored.


class Row(NamedTuple):
    """A row that is not blank."""

    number: int
    cells: dict[int, Cell]  #: By the number of the column.


class Sheet(NamedTuple):
    name: str
    is_hidden: bool
    rows: list[Row]


def _value_of(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), value)
    if isinstance(value, float) and value.is_integer() and abs(value) < FIRST_INEXACT_NUMBER:
        return int(value)
    # A date is stored as its midnight, and only the format tells the two apart.
    is_midnight = isinstance(value, datetime.datetime) and value.time() == datetime.time()
    if is_midnight and is_datetime(cell.number_format.lower()) == "date":
        return value.date()
    return value


def _read_cell(cell: Any) -> Cell:
    return Cell(_value_of(cell), cell.coordinate, cell.number_format, cell.data_type == "e")


def _read_formula(stored: Any, awaits_calculation: bool) -> Cell:
    # A formula that gives an empty text has that type and no value. Some programs that cannot
    # calculate store 0, and ask the spreadsheet to do it.
    is_absent = stored.value is None and stored.data_type != "str"
    if is_absent or (awaits_calculation and stored.value == 0):
        return Cell(None, stored.coordinate, lacks_value=True)
    return _read_cell(stored)


def _is_blank(cell: Cell) -> bool:
    return not cell.lacks_value and (cell.value is None or not str(cell.value).strip())


def _used_cells(sheet: Any) -> list[Any]:
    # The public ways make a cell for each place up to the last that has a format, which may be
    # the last of a million rows.
    return [cell for cell in sheet._cells.values() if cell.value is not None]


def _read_rows(sheet: Any, stored_values: Any, awaits_calculation: bool) -> list[Row]:
    rows: dict[int, dict[int, Cell]] = {}
    for found in _used_cells(sheet):
        if found.data_type == "f":
            cell = _read_formula(stored_values[sheet.title][found.coordinate], awaits_calculation)
        else:
            cell = _read_cell(found)
        rows.setdefault(found.row, {})[found.column] = cell
    rows = {number: row for number, row in rows.items() if not all(map(_is_blank, row.values()))}

    # A merged cell belongs to each of its rows, but only to its first column.
    for merged in sheet.merged_cells.ranges:
        first = rows.get(merged.min_row, {}).get(merged.min_col)
        for number in range(merged.min_row + 1, merged.max_row + 1):
            if first is not None and number in rows:
                rows[number][merged.min_col] = first
    return [Row(number, rows[number]) for number in sorted(rows)]


def _load(stream: Any, *, data_only: bool) -> Any:
    # The library warns of the parts that it would lose in saving, such as drawings.
    with warnings.catch_warnings(action="ignore"):
        return openpyxl.load_workbook(stream, data_only=data_only, keep_links=False)


def _awaits_calculation(stream: Any) -> bool:
    # The library reports this setting as true when the file does not have it.
    with zipfile.ZipFile(stream) as archive:
        parts = [name for name in archive.namelist() if name.endswith("workbook.xml")]
        return any(_ASKS_FOR_CALCULATION.search(archive.read(name)) for name in parts)


def read_sheets(path: str) -> list[Sheet]:
    """Reads all the sheets that hold cells. It raises `ValueError` if the file is damaged."""
    with open(path, "rb") as stream:
        try:
            sheets = _load(stream, data_only=False).worksheets
            cells = (cell for sheet in sheets for cell in _used_cells(sheet))
            has_formulas = any(cell.data_type == "f" for cell in cells)
            stored_values = _load(stream, data_only=True) if has_formulas else None
            awaits_calculation = _awaits_calculation(stream)
        except Exception as error:
            # The library lets through whatever its parsers raise.
            raise ValueError(f"{path} is not a sound workbook: {error}") from error

    return [
        Sheet(
            name=sheet.title,
            is_hidden=sheet.sheet_state != "visible",
            rows=_read_rows(sheet, stored_values, awaits_calculation),
        )
        for sheet in sheets
    ]
