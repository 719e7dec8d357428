"""Parquet files, which are read and written a few rows at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, BinaryIO

import pyarrow
import pyarrow.parquet

from .arrow import BATCH_ROWS, added_schema, rows_of, side_by_side
from .arrow_types import schema_for, table_of
from .finished import FinishedRows
from .table import Table

_BATCH_BYTES = 1 << 22
_READ_BUFFER_BYTES = 1 << 16
_ROW_GROUP_BYTES = 1 << 23

# ---- Reading ----


def _unreadable(path: str, error: Exception) -> ValueError:
    return ValueError(f"{path} is not a sound Parquet file: {error}")


class ParquetFile(Table):
    """A Parquet file. It stays open, so that every pass sees the same rows."""

    def __init__(self, path: str) -> None:
        # Given a path, the library might take it for a URL.
        self._stream = pyarrow.OSFile(path)
        try:
            # Without these settings, a whole group of rows would be read at once.
            self._file = pyarrow.parquet.ParquetFile(
                self._stream, buffer_size=_READ_BUFFER_BYTES, pre_buffer=False
            )
        except (pyarrow.ArrowException, OSError) as error:
            self._stream.close()
            raise _unreadable(path, error) from None
        super().__init__(path, self._file.schema_arrow.names, self._file.metadata.num_rows)

    def _batches(self) -> Iterator[pyarrow.RecordBatch]:
        for index in range(self._file.num_row_groups):
            group = self._file.metadata.row_group(index)
            fitting_rows = _BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)
            batch_rows = max(1, min(BATCH_ROWS, fitting_rows))
            try:
                yield from self._file.iter_batches(batch_rows, [index], use_threads=False)
            except (pyarrow.ArrowException, OSError) as error:
                raise _unreadable(self.place, error) from None

    def rows(self) -> Iterator[Sequence[Any]]:
        return rows_of(self._batches())

    def as_arrow(self) -> pyarrow.RecordBatchReader:
        return pyarrow.RecordBatchReader.from_batches(self._file.schema_arrow, self._batches())

    def close(self) -> None:
        self._stream.close()


# ---- Writing ----


def check_columns(table: Table) -> None:
    """Raises `ValueError` if Parquet cannot hold one of a table's columns."""
    try:
        reader = table.as_arrow()
    except pyarrow.ArrowException as error:
        raise ValueError(f"{table.place} has a column that Arrow cannot hold: {error}") from None
    for field in () if reader is None else reader.schema:
        try:
            pyarrow.parquet.ParquetWriter(
                pyarrow.MockOutputStream(), pyarrow.schema([field])
            ).close()
        except pyarrow.ArrowException as error:
            raise ValueError(f"Parquet cannot hold the column {field.name}: {error}") from None


def _parts_with_own_types(
    given: pyarrow.RecordBatchReader, finished: FinishedRows
) -> Iterator[pyarrow.Table]:
    schema = added_schema(finished)
    yield side_by_side(given.schema.empty_table(), schema.empty_table())

    added_rows = (row.added for row in finished)
    for batch in given:
        added = table_of(islice(added_rows, batch.num_rows), schema)
        yield side_by_side(pyarrow.Table.from_batches([batch]), added)
        if added.num_rows < batch.num_rows:
            return


def _parts_with_inferred_types(finished: FinishedRows) -> Iterator[pyarrow.Table]:
    columns = finished.given_columns()

    def rows() -> Iterator[list[Any]]:
        for row in finished.as_dicts():
            yield [row.get(column) for column in (*columns, *finished.added_columns)]

    given_schema = schema_for(rows, columns, [None] * len(columns))
    schema = pyarrow.schema([*given_schema, *added_schema(finished)])
    yield schema.empty_table()

    remaining = rows()
    for _ in range(0, finished.count, BATCH_ROWS):
        yield table_of(islice(remaining, BATCH_ROWS), schema)


def write(finished: FinishedRows, stream: BinaryIO) -> None:
    """Writes the rows, each with its own columns and the added ones."""
    given = None if finished.table is None else finished.table.as_arrow()
    if given is None:
        parts = _parts_with_inferred_types(finished)
    else:
        parts = _parts_with_own_types(given, finished)

    # The first part has no rows, and is there for its schema.
    with pyarrow.parquet.ParquetWriter(stream, next(parts).schema) as writer:
        group = []
        group_bytes = 0
        for part in parts:
            group.append(part)
            group_bytes += part.nbytes
            if group_bytes >= _ROW_GROUP_BYTES:
                writer.write_table(pyarrow.concat_tables(group))
                group.clear()
                group_bytes = 0
        if group:
            writer.write_table(pyarrow.concat_tables(group))
