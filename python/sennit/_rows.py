"""Turns the rows that Python users have, such as data frames, into records for the engine."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping
from typing import Any


def is_data_frame(rows: object) -> bool:
    """Tells whether it is a data frame of pandas, or something that acts as one."""
    return hasattr(rows, "itertuples") and hasattr(rows, "columns")


def _rows_of_frame(frame: Any) -> Iterator[dict[Any, Any]]:
    columns = list(frame.columns)
    for cells in frame.itertuples(index=False, name=None):
        yield dict(zip(columns, cells, strict=True))


def _is_missing(cell: Any) -> bool:
    """Tells whether it is one of the ways in which pandas marks an empty cell."""
    if type(cell).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(cell, float) and math.isnan(cell)


def records_of(rows: Any) -> Iterator[dict[str, Any]]:
    """Yields a dict for each row of a data frame, or of an iterable of mappings."""
    if is_data_frame(rows):
        rows = _rows_of_frame(rows)
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise TypeError(f"row {number} should be a mapping from columns to values: {row!r}")
        yield {str(column): None if _is_missing(cell) else cell for column, cell in row.items()}


class RecordReader:
    """Gives a job the records of some rows, one at a time."""

    def __init__(self, rows: Any) -> None:
        self._rows = rows
        self._records = records_of(rows)
        is_collection = isinstance(rows, Collection) and not isinstance(rows, Iterator)
        #: Whether the rows are held somewhere, so that going through them twice is harmless.
        self.can_rewind = is_collection or is_data_frame(rows)

    def read(self) -> dict[str, Any] | None:
        """Returns the next record, or None after the last."""
        return next(self._records, None)

    def rewind(self) -> None:
        """Goes back to the first row."""
        self._records = records_of(self._rows)
