"""Turns the rows that Python users have, such as data frames, into records for the engine."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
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
