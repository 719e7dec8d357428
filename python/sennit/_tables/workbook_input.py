"""Finding the table in a workbook: its sheet, its header and its rows. See docs/files.md."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from .. import _core
from .._progress import say_notice
from .._state.errors import message_of
from .columns import WantedColumns
from .sheets import FIRST_INEXACT_NUMBER, Cell, Row, Sheet, read_sheets
from .table import Table

_MAX_ROWS_SEARCHED = 30
_TOTAL = re.compile(r"\s*(grand )?(totals?|sum):?\s*", re.IGNORECASE)
_PADDED_WITH_ZEROS = re.compile("00+")
_NO_STORED_VALUE = (
    "is a formula without a stored value; open the workbook in a spreadsheet and save it"
)

# ---- The header ----


def _names_found(row: Row, wanted: WantedColumns) -> int:
    return wanted.count_among(cell.value for cell in row.cells.values() if cell.value is not None)


def _starts_table(rows: list[Row], index: int) -> bool:
    """Tells whether a row looks like the top of a table, and not like data with a column's name."""
    if all(len(above.cells) < len(rows[index].cells) for above in rows[:index]):
        return True
    # Blank rows set it off, unless the sheet has as many between any two rows.
    gaps = [rows[i].number - rows[i - 1].number for i in range(1, len(rows))]
    return gaps[index - 1] > (min(gaps) if len(gaps) > 1 else 1)


def _is_title_over_wider_table(rows: list[Row]) -> bool:
    widths = [len(row.cells) for row in rows[:3]]
    return len(widths) == 3 and widths[0] == 1 < min(widths[1:])


def _header_index(sheet: Sheet, wanted: WantedColumns) -> int:
    rows = sheet.rows[:_MAX_ROWS_SEARCHED]
    found = [_names_found(row, wanted) for row in rows]
    best = 1 if _is_title_over_wider_table(rows) and found[1] >= found[0] else 0
    for index in range(1, len(rows)):
        if found[index] > found[best] and _starts_table(rows, index):
            best = index
    return best


# ---- The sheet ----


def _listed(sheets: list[Sheet]) -> str:
    return ", ".join(f'"{sheet.name}"' for sheet in sheets)


def _sheet_named(path: str, sheets: list[Sheet], name: str) -> Sheet:
    for sheet in sheets:
        if sheet.name == name and not sheet.rows:
            raise ValueError(f'{path}: the sheet "{name}" is empty')
        if sheet.name == name:
            return sheet
    raise KeyError(f'{path} has no sheet "{name}"; its sheets are {_listed(sheets)}')


def _sheet_with_columns(path: str, sheets: list[Sheet], wanted: WantedColumns) -> Sheet:
    filled = [sheet for sheet in sheets if sheet.rows]
    if not filled:
        raise ValueError(f"{path} is empty")

    def rank(sheet: Sheet) -> tuple[int, bool]:
        return _names_found(sheet.rows[_header_index(sheet, wanted)], wanted), not sheet.is_hidden

    best_rank = max(map(rank, filled))
    best = [sheet for sheet in filled if rank(sheet) == best_rank]
    names_found, _ = best_rank
    if len(best) > 1 and names_found > 0:
        raise ValueError(
            f"{path}: the sheets {_listed(best)} all have the program's columns; "
            f'name one, as in sheet="{best[0].name}"'
        )
    if len(filled) > 1:
        say_notice(f'{path} has the sheets {_listed(filled)}; reading only "{best[0].name}"')
    return best[0]


# ---- The rows ----


def _values_of(row: Row) -> list[Any]:
    return [row.cells[number].value for number in sorted(row.cells)]


def _tell_of_odd_rows(place: str, header: Row, body: list[Row]) -> None:
    """Gives a notice of the rows that may be no data. They are run all the same."""
    names = _values_of(header)
    repeat = next((row for row in body if _values_of(row) == names), None)
    if repeat is not None:
        say_notice(f"{place}: row {repeat.number} repeats the header, but is read as data")
    if body and _TOTAL.fullmatch(str(_values_of(body[-1])[0])):
        say_notice(f"{place}: row {body[-1].number} looks like a total, but is read as data")


def _shown_as_text(cell: Cell) -> Any:
    """Returns a cell's value, with the zeros that its format puts before a code such as 01234."""
    if type(cell.value) is int and _PADDED_WITH_ZEROS.fullmatch(cell.number_format):
        return f"{cell.value:0{len(cell.number_format)}}"
    return cell.value


class Workbook(Table):
    """The table on one sheet of a workbook."""

    def __init__(self, path: str, sheet_name: str | None, wanted: WantedColumns) -> None:
        sheets = read_sheets(path)
        if sheet_name is None:
            sheet = _sheet_with_columns(path, sheets, wanted)
        else:
            sheet = _sheet_named(path, sheets, sheet_name)

        place = f'{path}, sheet "{sheet.name}"'
        header_index = _header_index(sheet, wanted)
        header, *body = sheet.rows[header_index:]
        # The engine tells of a missing column only when it is given a row.
        if not body and _names_found(header, wanted) == 0:
            raise KeyError(f"{place} has none of the program's columns")
        if header_index > 0:
            say_notice(f"{place}: row {header.number} is the header; what is above it is left out")
        _tell_of_odd_rows(place, header, body)

        numbers = sorted({number for row in (header, *body) for number in row.cells})
        names = [_name_in(header.cells.get(number), place) for number in numbers]
        super().__init__(place, names, len(body))

        self._row_numbers = [row.number for row in body]
        # By the index of a row: why a cell that the program reads has no value.
        self._faults: dict[int, str] = {}
        self._noticed_columns: set[str] = set()
        tags = [wanted.tag_for(column) for column in self.columns]
        self._rows = [
            [
                self._read(row.cells.get(number), index, column, tag)
                for number, column, tag in zip(numbers, self.columns, tags, strict=True)
            ]
            for index, row in enumerate(body)
        ]

    def _read(self, cell: Cell | None, index: int, column: str, wanted_tag: int | None) -> Any:
        """Returns the value of a cell of the row at `index`, and tells of what is amiss with it."""
        if cell is None:
            return None
        if cell.lacks_value and wanted_tag is not None:
            raise ValueError(f"{self.place}: cell {cell.address} {_NO_STORED_VALUE}")
        if cell.lacks_value:
            self._notice_once(column, f"{self.place}: cell {cell.address} {_NO_STORED_VALUE}")
        if wanted_tag is None:
            return cell.value

        fault = _fault_of(cell, wanted_tag)
        if fault is not None:
            self._faults[index] = f"{self.place}: cell {cell.address} {fault}"
            self._notice_once(column, f"{self._faults[index]}, so it reads as a missing value")
            return None
        return _shown_as_text(cell) if wanted_tag == _core.TYPE_TEXT else cell.value

    def _notice_once(self, column: str, message: str) -> None:
        if column not in self._noticed_columns:
            self._noticed_columns.add(column)
            say_notice(message)

    def rows(self) -> Iterator[Sequence[Any]]:
        return iter(self._rows)

    def error_of(self, index: int, failure: BaseException) -> str:
        if index in self._faults:
            return f"{self._faults[index]}; {message_of(failure)}"
        # A cell that does not suit its argument gives one of these, which names the column.
        if isinstance(failure, (TypeError, ValueError)):
            return f"{self.place}, row {self._row_numbers[index]}: {message_of(failure)}"
        return message_of(failure)

    def records(self, wanted: WantedColumns) -> Iterator[dict[str, Any]]:
        """Yields each row, with an empty cell as an empty text where text is wanted, as in CSV."""
        text_columns = [name for name in self.columns if wanted.tag_for(name) == _core.TYPE_TEXT]
        for index, record in enumerate(super().records(wanted)):
            for column in text_columns:
                if record[column] is None and index not in self._faults:
                    record[column] = ""
            yield record


def _name_in(cell: Cell | None, place: str) -> str:
    if cell is not None and cell.lacks_value:
        raise ValueError(f"{place}: cell {cell.address} {_NO_STORED_VALUE}")
    return "" if cell is None or cell.value is None else str(cell.value)


def _fault_of(cell: Cell, wanted_tag: int) -> str | None:
    if cell.is_error:
        return f"has the error {cell.value}"
    is_rounded = isinstance(cell.value, float) and abs(cell.value) >= FIRST_INEXACT_NUMBER
    if is_rounded and wanted_tag in (_core.TYPE_TEXT, _core.TYPE_INT):
        return f"has the number {cell.value}, which has lost its last digits"
    return None
