"""Writing a workbook, in which no text is a formula and no value is silently changed."""

from __future__ import annotations

import datetime
import decimal
import math
import re
from typing import Any, BinaryIO

import openpyxl
from openpyxl.cell import WriteOnlyCell

from .._progress import say_notice
from .cells import is_missing, plain, text_of
from .finished import FinishedRows
from .sheets import FIRST_INEXACT_NUMBER

_MAX_ROWS = (1 << 20) - 1  # The header takes one more.
_MAX_COLUMNS = 1 << 14
_MAX_TEXT_LENGTH = (1 << 15) - 1
_FIRST_YEAR = 1900

# XML cannot hold these characters. The last is an underscore that would seem to start an escape.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def check_size(row_count: int, column_count: int) -> None:
    """Raises `ValueError` if a sheet cannot hold so much."""
    if row_count > _MAX_ROWS or column_count > _MAX_COLUMNS:
        raise ValueError(
            f"a sheet holds at most {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns; "
            "write .parquet or .csv"
        )


def _fits_cell(value: Any) -> bool:
    """Tells whether a spreadsheet has a type, other than text, that holds a plain value."""
    if isinstance(value, int):
        return abs(value) < FIRST_INEXACT_NUMBER
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, decimal.Decimal):
        return value.is_finite() and decimal.Decimal(f"{float(value):.15g}") == value
    if getattr(value, "tzinfo", None) is not None:
        return False
    if isinstance(value, datetime.date):
        return value.year >= _FIRST_YEAR
    return isinstance(value, (datetime.time, datetime.timedelta))


def _stored(given: Any) -> Any:
    """Returns what a cell is to hold."""
    value = plain(given)
    if value is None or is_missing(value):
        return None
    if _fits_cell(value):
        return value
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text_of(value))


def _cell(sheet: Any, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    cell = WriteOnlyCell(sheet, value[:_MAX_TEXT_LENGTH])
    # The library would take "=1+1" for a formula, and "#N/A" for an error.
    cell.data_type = "s"
    return cell


def _note_cut_texts(row: dict[str, Any], error_column: str) -> bool:
    """Says in a row's error which texts are too long for a cell. Returns whether any is."""
    notes = [
        f"{column} is cut to the {_MAX_TEXT_LENGTH:,} characters that a cell holds"
        for column, value in row.items()
        if isinstance(value, str) and len(value) > _MAX_TEXT_LENGTH
    ]
    if notes:
        row[error_column] = "; ".join(filter(None, [*notes, row[error_column]]))
    return bool(notes)


def write(finished: FinishedRows, stream: BinaryIO) -> None:
    """Writes the rows on one sheet, each with its own columns and the added ones."""
    columns = [*finished.given_columns(), *finished.added_columns]
    check_size(finished.count, len(columns))
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append([_cell(sheet, _stored(column)) for column in columns])

    cut_count = 0
    for given in finished.as_dicts():
        row = {column: _stored(given.get(column)) for column in columns}
        if _note_cut_texts(row, error_column=columns[-1]):
            cut_count += 1
        sheet.append([_cell(sheet, value) for value in row.values()])
    book.save(stream)

    if cut_count > 0:
        say_notice(
            f"texts that are too long for a workbook are cut in {cut_count} of the rows, as the "
            f"column {columns[-1]} says; .parquet and .csv keep them whole"
        )
