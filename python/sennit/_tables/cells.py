"""Single cells, as the engine takes them and as a file can hold them."""

from __future__ import annotations

import base64
import dataclasses
import datetime
import decimal
import enum
import json
import math
from collections.abc import Mapping
from typing import Any

from .. import _core
from .._state.trees import as_node, children_by_key
from .._tracer import Image

_SCALARS = (str, int, float, bool, bytes, type(None))
_STANDARD_VALUES = (datetime.date, datetime.time, datetime.timedelta, decimal.Decimal)


def is_missing(cell: Any) -> bool:
    """Tells whether it is one of the ways in which pandas marks an empty cell."""
    if type(cell).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(cell, float) and math.isnan(cell)


def cell_for_engine(cell: Any, wanted_tag: int | None) -> Any:
    """Returns a table's cell in a form from which the engine can make the type that is wanted.

    It raises `ValueError` for bytes that are not the text or the image that is wanted.
    """
    if is_missing(cell):
        return None
    if isinstance(cell, decimal.Decimal) and wanted_tag in (_core.TYPE_INT, _core.TYPE_FLOAT):
        return int(cell) if cell.is_finite() and cell == int(cell) else float(cell)
    if isinstance(cell, bytes) and wanted_tag == _core.TYPE_TEXT:
        return cell.decode()
    if isinstance(cell, bytes) and wanted_tag == _core.TYPE_BYTES:
        return Image(cell)
    # pandas holds a list of texts or of records as an array of objects.
    if type(cell).__name__ == "ndarray" and cell.dtype == object:
        return plain(cell)
    return cell


def _parts_of(value: Any) -> Mapping[Any, Any] | None:
    """Returns the fields of a mapping or of an instance, or None if it has none."""
    if isinstance(value, Mapping):
        return value
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(type(value), "model_fields"):
        return dict(value)
    # This comes last, since the node of a schema's class has a date only as its text.
    if as_node(value) is not None:
        return children_by_key(value)
    return None


def plain(value: Any) -> Any:
    """Returns a value that is made only of the standard library's scalars and containers."""
    if type(value) in _SCALARS:
        return value
    if is_missing(value):
        return None
    if isinstance(value, _STANDARD_VALUES):
        return value
    if isinstance(value, enum.Enum):
        return plain(value.value)
    if isinstance(value, Image):
        return value.data
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if type(value) is tuple:
        return tuple(map(plain, value))
    if isinstance(value, list):
        return list(map(plain, value))
    if isinstance(value, (set, frozenset)):
        return sorted(map(plain, value), key=str)

    parts = _parts_of(value)
    if parts is not None:
        return {str(plain(key)): plain(part) for key, part in parts.items()}
    # The only other value of the engine's is the zero, which stands for no feedback.
    return None if isinstance(value, _core.Handle) else str(value)


def text_of(value: Any) -> str:
    """Returns a plain value as a text, for a column that cannot hold it as it is."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, (bool, list, tuple, dict)):
        return text_of(json.dumps(value, ensure_ascii=False, default=text_of))
    return str(value)
