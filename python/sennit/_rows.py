"""Turns the rows that Python users have, such as data frames, into records for the engine."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sized
from typing import Any

from ._tables.cells import is_missing
from ._tables.columns import WantedColumns
from ._tables.table import Table


def records_of(rows: Any, wanted: WantedColumns) -> Iterator[dict[str, Any]]:
    """Yields a dict for each row of a `Table`, or of an iterable of mappings."""
    if isinstance(rows, Table):
        yield from rows.records(wanted)
        return
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise TypeError(f"row {number} should be a mapping from columns to values: {row!r}")
        yield {str(column): None if is_missing(cell) else cell for column, cell in row.items()}


class RecordReader:
    """Gives a job the records of some rows, one at a time."""

    def __init__(self, rows: Any, wanted: WantedColumns) -> None:
        self._rows = rows
        self._wanted = wanted
        self._records = records_of(rows, wanted)
        is_collection = isinstance(rows, Collection) and not isinstance(rows, Iterator)
        #: Whether the rows are held somewhere, so that going through them twice is harmless.
        self.can_rewind = is_collection or isinstance(rows, Table)
        #: How many rows there are, or 0 if that is not known.
        self.count = len(rows) if isinstance(rows, Sized) else 0

    def read(self) -> dict[str, Any] | None:
        """Returns the next record, or None after the last."""
        return next(self._records, None)

    def rewind(self) -> None:
        """Goes back to the first row."""
        self._records = records_of(self._rows, self._wanted)


class FirstRecordsReader(RecordReader):
    """Gives a job the rows that were taken from an iterator up to a limit. More may follow them."""

    def read(self) -> dict[str, Any]:
        """Raises where `RecordReader` ends.

        If the rows seemed to end there, the journal would give the replies of those that follow to
        new rows. A fault beyond its limit only tells a job that it has not seen all the rows.
        """
        record = super().read()
        if record is None:
            raise ValueError("an iterator's rows beyond the limit are not read")
        return record
