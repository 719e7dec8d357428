"""Frames of Polars."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import polars
import pyarrow

from .arrow import BATCH_ROWS, added_table
from .arrow_types import column_of
from .finished import FinishedRows, Frame


class PolarsFrame(Frame):
    """A `DataFrame` or a `LazyFrame`."""

    def __init__(self, given: polars.DataFrame | polars.LazyFrame) -> None:
        self._is_lazy = isinstance(given, polars.LazyFrame)
        # A query is run only once, since it may give its rows in another order each time.
        self._frame = given.collect() if isinstance(given, polars.LazyFrame) else given
        super().__init__("the frame", self._frame.columns, self._frame.height)

    def rows(self) -> Iterator[Sequence[Any]]:
        yield from self._frame.iter_rows()

    def as_arrow(self) -> pyarrow.RecordBatchReader:
        # Polars would give Arrow the addresses of Python's objects.
        in_place_of_objects = [
            polars.Series(column.name, column_of(column))
            for column in self._frame
            if column.dtype == polars.Object
        ]
        return self._frame.with_columns(in_place_of_objects).to_arrow().to_reader(BATCH_ROWS)

    def with_results(self, finished: FinishedRows) -> Any:
        added = polars.DataFrame(added_table(finished))
        frame = self._frame.head(finished.count).hstack(added)
        return frame.lazy() if self._is_lazy else frame
