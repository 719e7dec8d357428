"""Data frames of pandas. They need no Arrow, unless they are written as Parquet."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from .. import _core
from .columns import InstanceType, tag_of
from .finished import FinishedRows, Frame

if TYPE_CHECKING:
    import pyarrow

# For each type of a result: the class of its values, and a dtype that has room for a failed row.
_DTYPES = {
    _core.TYPE_BOOL: (bool, "boolean"),
    _core.TYPE_INT: (int, "Int64"),
    _core.TYPE_FLOAT: (float, "float64"),
    _core.TYPE_TEXT: (str, "str"),
}


def _dtype_for(cells: list[Any], types: Any) -> str:
    if isinstance(types, InstanceType):
        return "object"
    cell_class, dtype = _DTYPES.get(tag_of(types), (object, "object"))
    if all(cell is None or isinstance(cell, cell_class) for cell in cells):
        return dtype
    return "object"


class PandasFrame(Frame):
    """A `DataFrame`, or something that acts as one."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        super().__init__("the frame", frame.columns, len(frame))

    def rows(self) -> Iterator[Sequence[Any]]:
        yield from self._frame.itertuples(index=False, name=None)

    def as_arrow(self) -> pyarrow.RecordBatchReader:
        import pyarrow

        from .arrow import BATCH_ROWS
        from .arrow_types import column_of

        frame = self._frame.set_axis(self.columns, axis="columns")
        # A column of objects may be a mix that Arrow refuses.
        for name in self.columns:
            if frame[name].dtype == object:
                cells = column_of(frame[name]).to_pylist()
                frame[name] = sys.modules["pandas"].Series(cells, frame.index, "object")
        return pyarrow.Table.from_pandas(frame).to_reader(BATCH_ROWS)

    def with_results(self, finished: FinishedRows) -> Any:
        pandas = sys.modules.get("pandas")
        frame = self._frame.iloc[: finished.count].copy()
        for i, name in enumerate(finished.added_columns):
            cells = [row.added[i] for row in finished]
            # A row without an error has None, and not NaN, which `if row.error` would take for one.
            is_error = name == finished.added_columns[-1]
            dtype = "object" if is_error else _dtype_for(cells, finished.added_types[i])
            frame[name] = cells if pandas is None else pandas.Series(cells, frame.index, dtype)
        return frame
