"""What all kinds of tables have in common."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from .._state.errors import message_of
from .cells import cell_for_engine
from .columns import WantedColumns, distinct_names

if TYPE_CHECKING:
    import pyarrow


class Table:
    """Rows under a header, which can be read any number of times."""

    def __init__(self, place: str, header: Iterable[object], row_count: int) -> None:
        self.place = place  #: What a message calls it.
        self.columns = distinct_names(header, place)
        self._row_count = row_count

    def __len__(self) -> int:
        return self._row_count

    def rows(self) -> Iterator[Sequence[Any]]:
        """Yields the cells of each row."""
        raise NotImplementedError

    def as_arrow(self) -> pyarrow.RecordBatchReader | None:
        """Returns the rows with the types of their columns, or None if those have no types."""
        return None

    def error_of(self, index: int, failure: BaseException) -> str:
        """Returns what to say of the failure of the row at `index`."""
        return message_of(failure)

    def close(self) -> None:
        """Closes the table's file, if it has one."""

    def records(self, wanted: WantedColumns) -> Iterator[dict[str, Any]]:
        """Yields each row as the engine takes it."""
        tags = [wanted.tag_for(column) for column in self.columns]
        for index, cells in enumerate(self.rows()):
            record = {}
            for column, cell, tag in zip(self.columns, cells, tags, strict=True):
                try:
                    record[column] = cell_for_engine(cell, tag)
                except ValueError as error:
                    place = f"{self.place}, row {index + 1}, column {column}"
                    raise ValueError(f"{place}: {error}") from None
            yield record
