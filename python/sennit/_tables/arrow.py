"""Arrow's tables, and the added columns in Arrow's form."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow

from .arrow_types import declared_type, schema_for, table_of
from .finished import FinishedRows, Frame

BATCH_ROWS = 1024


def _cell_or_text(scalar: pyarrow.Scalar) -> Any:
    try:
        return scalar.as_py()
    except (OverflowError, ValueError):
        return scalar.cast(pyarrow.string()).as_py()


def _cells_of(column: pyarrow.Array) -> list[Any]:
    """Lists a column's cells. One that Python cannot hold, such as a far date, becomes text."""
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):
        return list(map(_cell_or_text, column))


def rows_of(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[Sequence[Any]]:
    """Yields the cells of each row."""
    for batch in batches:
        yield from zip(*map(_cells_of, batch.columns), strict=True)


def added_schema(finished: FinishedRows) -> pyarrow.Schema:
    """Returns the names and the types of the columns that a job adds."""
    declared = list(map(declared_type, finished.added_types))
    return schema_for(lambda: (row.added for row in finished), finished.added_columns, declared)


def added_table(finished: FinishedRows) -> pyarrow.Table:
    """Returns the columns that a job adds."""
    return table_of((row.added for row in finished), added_schema(finished))


def side_by_side(given: pyarrow.Table, added: pyarrow.Table) -> pyarrow.Table:
    """Returns as many rows of `given` as `added` has, with the columns of both."""
    schema = pyarrow.schema([*given.schema, *added.schema], given.schema.metadata)
    columns = [*given.slice(0, added.num_rows).columns, *added.columns]
    return pyarrow.Table.from_arrays(columns, schema=schema)


class ArrowFrame(Frame):
    """A `Table`, a `RecordBatch` or a `RecordBatchReader` of pyarrow."""

    def __init__(self, given: Any) -> None:
        self._given = given
        self._table = given if isinstance(given, pyarrow.Table) else pyarrow.table(given)
        super().__init__("the table", self._table.column_names, self._table.num_rows)

    def rows(self) -> Iterator[Sequence[Any]]:
        return rows_of(self.as_arrow())

    def as_arrow(self) -> pyarrow.RecordBatchReader:
        return self._table.to_reader(BATCH_ROWS)

    def with_results(self, finished: FinishedRows) -> Any:
        table = side_by_side(self._table, added_table(finished))
        if isinstance(self._given, pyarrow.RecordBatchReader):
            return table.to_reader()
        if isinstance(self._given, pyarrow.RecordBatch):
            arrays = [column.combine_chunks() for column in table.columns]
            return pyarrow.record_batch(arrays, schema=table.schema)
        return table
