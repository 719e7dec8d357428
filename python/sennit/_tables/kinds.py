"""Telling which kind of table is given or asked for, without importing any library to find out."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, BinaryIO

from .columns import WantedColumns
from .libraries import require
from .table import Table

if TYPE_CHECKING:
    from .finished import FinishedRows

    Writer = Callable[[FinishedRows, BinaryIO], None]

_PARQUET_SIGNATURE = b"PAR1\x15"
_JOURNAL_SIGNATURE = b"SQLite format 3"
_ZIP_SIGNATURE = b"PK\3\4"

# ---- Input ----


def _is_of_library(rows: object, library: str, *class_names: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and any(
        isinstance(rows, getattr(module, name)) for name in class_names
    )


def _first_bytes(path: str) -> bytes:
    """Returns the start of an ordinary file. The engine tells of one that cannot be read."""
    if path == "-" or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return b""
    with open(path, "rb") as stream:
        return stream.read(len(_JOURNAL_SIGNATURE))


def is_workbook(rows: object) -> bool:
    """Tells whether it is the path of a workbook."""
    if not isinstance(rows, (str, os.PathLike)):
        return False
    path = os.fsdecode(rows)
    is_so_named = path.lower().endswith((".xlsx", ".xlsm"))
    return is_so_named and _first_bytes(path).startswith(_ZIP_SIGNATURE)


def _open_frame(rows: Any) -> Table | None:
    if _is_of_library(rows, "polars", "DataFrame", "LazyFrame"):
        require("pyarrow", "polars", "a frame of Polars")
        from .polars_frame import PolarsFrame

        return PolarsFrame(rows)
    if _is_of_library(rows, "pyarrow", "Table", "RecordBatch", "RecordBatchReader"):
        from .arrow import ArrowFrame

        return ArrowFrame(rows)
    if hasattr(rows, "itertuples") and hasattr(rows, "columns"):
        from .pandas_frame import PandasFrame

        return PandasFrame(rows)
    return None


def open_table(rows: Any, sheet: str | None, wanted: WantedColumns) -> Table | None:
    """Returns the rows as a table, or None if they are a text file or an iterable of mappings."""
    path = os.fsdecode(rows) if isinstance(rows, (str, os.PathLike)) else None
    if path is not None and is_workbook(path):
        require("openpyxl", "excel", f"reading {path}")
        from .workbook_input import Workbook

        return Workbook(path, sheet, wanted)
    if sheet is not None and (path is None or os.path.exists(path)):
        raise ValueError("sheet= is only for a workbook")
    if path is None:
        return _open_frame(rows)
    if _first_bytes(path).startswith(_PARQUET_SIGNATURE):
        require("pyarrow", "parquet", f"reading {path}")
        from .parquet import ParquetFile

        return ParquetFile(path)
    return None


# ---- Output ----


def check_replaceable(path: str) -> None:
    """Raises unless an output may take the place of whatever is at `path`."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise OSError(f"cannot write {path}: it is not an ordinary file")
    # Only the engine knows the path of an active runtime's journal.
    if _first_bytes(path) == _JOURNAL_SIGNATURE:
        raise ValueError(f"{path} is a journal or a database; write the output to another file")


def writer_for(path: str | None, table: Table | None, limit: int | None) -> Writer | None:
    """Returns what writes an output, or None if that is the engine's work.

    It raises whatever can be known to go wrong before the rows are run.
    """
    if path is None or not path.lower().endswith((".parquet", ".xlsx")):
        return None
    check_replaceable(path)

    if path.lower().endswith(".parquet"):
        require("pyarrow", "parquet", f"writing {path}")
        from . import parquet

        if table is not None:
            parquet.check_columns(table)
        return parquet.write

    require("openpyxl", "excel", f"writing {path}")
    from . import workbook_output

    if table is not None:
        row_count = min(len(table), limit or len(table))
        workbook_output.check_size(row_count, len(table.columns))
    return workbook_output.write
