"""Arrow's types for columns: from the program where it knows them, and else from the cells.

A column that no one type can hold without loss becomes text, so that writing never fails after the
calls have been paid for.
"""

from __future__ import annotations

import datetime
import decimal
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import pyarrow

from .. import _core
from .._state.types import expand_tree_type
from .cells import is_missing, plain, text_of
from .columns import InstanceType, fields_of

#: A function that goes through some rows, each time from the start.
Rows = Callable[[], Iterable[Sequence[Any]]]

_TEXT = pyarrow.string()
_SCALAR_TYPES = {
    _core.TYPE_BOOL: pyarrow.bool_(),
    _core.TYPE_INT: pyarrow.int64(),
    _core.TYPE_FLOAT: pyarrow.float64(),
    _core.TYPE_TEXT: _TEXT,
    _core.TYPE_BYTES: pyarrow.binary(),
}
_MISFITS = (pyarrow.ArrowException, OverflowError, TypeError, ValueError)
_CHUNK_ROWS = 512

# ---- From the program ----


def _list_of(item_type: pyarrow.DataType | None) -> pyarrow.DataType | None:
    return None if item_type is None else pyarrow.list_(item_type)


def _struct_of(fields: dict[Any, Any]) -> pyarrow.DataType | None:
    members = {str(name): declared_type(types) for name, types in fields.items()}
    if not members or any(member is None for member in members.values()):
        return None
    return pyarrow.struct(members)


def _type_of_sequence(items: Sequence[Any]) -> pyarrow.DataType | None:
    item_types = set(map(declared_type, items))
    if len(item_types) == 1:
        return _list_of(item_types.pop())
    return _struct_of(dict(enumerate(items)))


def _type_of_array(cell_type: Any, *dimensions: int) -> pyarrow.DataType | None:
    nested = declared_type(cell_type)
    for _ in dimensions:
        nested = _list_of(nested)
    return nested


def declared_type(types: Any) -> pyarrow.DataType | None:
    """Returns the type for one of the engine's, or a tree of them. None says that it is open."""
    if isinstance(types, InstanceType):
        return pyarrow.date32() if types.cls is datetime.date else declared_type(types.held)
    fields = fields_of(types)
    if fields is not None:
        return _struct_of(fields)
    if isinstance(types, (list, tuple)):
        return _type_of_sequence(types)
    if not isinstance(types, _core.Handle):
        return None

    tag = _core.type_tag(types)
    if tag == _core.TYPE_TREE:
        return declared_type(expand_tree_type(_core.type_of(types)))
    if tag == _core.TYPE_OPTIONAL:
        return declared_type(_core.type_detail(types))
    if tag == _core.TYPE_LIST:
        return _list_of(declared_type(_core.type_detail(types)))
    if tag == _core.TYPE_ARRAY:
        return _type_of_array(*_core.type_detail(types))
    return _SCALAR_TYPES.get(tag)


# ---- From the cells ----


def _chunks(rows: Iterable[Sequence[Any]]) -> Iterator[list[list[Any]]]:
    """Yields the plain cells of each column, for a few rows at a time."""
    remaining = iter(rows)
    while chunk := list(islice(remaining, _CHUNK_ROWS)):
        yield [list(map(plain, cells)) for cells in zip(*chunk, strict=True)]


def _converter_to(cell_type: pyarrow.DataType) -> Callable[[Any], Any]:
    """Returns a function that gives a plain cell the form that Arrow takes for a type."""
    if cell_type == _TEXT:
        return lambda cell: None if cell is None else text_of(cell)
    if pyarrow.types.is_floating(cell_type):
        # A program holds a Decimal as a float, so nothing is lost.
        return lambda cell: float(cell) if isinstance(cell, decimal.Decimal) else cell
    if pyarrow.types.is_list(cell_type):
        convert_item = _converter_to(cell_type.value_type)
        return lambda cell: list(map(convert_item, cell)) if isinstance(cell, list) else cell
    if not pyarrow.types.is_struct(cell_type):
        return lambda cell: cell

    converters = {field.name: _converter_to(field.type) for field in cell_type}

    def convert_fields(cell: Any) -> Any:
        if not isinstance(cell, dict):
            return cell
        return {name: convert(cell.get(name)) for name, convert in converters.items()}

    return convert_fields


def _array_of(cells: list[Any], cell_type: pyarrow.DataType) -> pyarrow.Array:
    return pyarrow.array(list(map(_converter_to(cell_type), cells)), cell_type)


def _fits(cells: list[Any], cell_type: pyarrow.DataType) -> bool:
    # Arrow would take a text for a list of its letters, and a dict for a list of its keys.
    if pyarrow.types.is_list(cell_type) and any(isinstance(cell, (str, dict)) for cell in cells):
        return False
    try:
        _array_of(cells, cell_type)
    except _MISFITS:
        return False
    return True


def _has_empty_struct(cell_type: pyarrow.DataType) -> bool:
    members = [cell_type.field(i).type for i in range(cell_type.num_fields)]
    if not members:
        return bool(pyarrow.types.is_struct(cell_type))
    return any(map(_has_empty_struct, members))


def _kind_of(cell: Any) -> object:
    if type(cell) in (int, float):
        return float
    return type(cell), getattr(cell, "tzinfo", None) is None


def _widened(known: pyarrow.DataType, cells: list[Any]) -> pyarrow.DataType:
    """Returns a type for the cells, and for those before them, whose type is `known`."""
    # Arrow would make a date of a time or of a number, if the first cell were a date.
    kinds = {_kind_of(cell) for cell in cells if cell is not None}
    if len(kinds) > 1:
        return _TEXT
    try:
        types = (known, pyarrow.array(cells).type)
        if any(map(pyarrow.types.is_decimal, types)) and pyarrow.float64() in types:
            return _TEXT
        schemas = [pyarrow.schema({"cell": cell_type}) for cell_type in types]
        return pyarrow.unify_schemas(schemas, promote_options="permissive").field("cell").type
    except _MISFITS:
        return _TEXT


def _misfits(rows: Rows, types: dict[int, pyarrow.DataType]) -> set[int]:
    """Returns the places of the columns that have a cell which does not fit their type."""
    if not types:
        return set()
    return {i for chunk in _chunks(rows()) for i in types if not _fits(chunk[i], types[i])}


def _inferred_types(rows: Rows, places: list[int]) -> dict[int, pyarrow.DataType]:
    types = dict.fromkeys(places, pyarrow.null())
    for chunk in _chunks(rows() if places else ()):
        types = {i: _widened(known, chunk[i]) for i, known in types.items()}

    # Parquet has no struct without fields, and a column of nothing is of most use as text.
    usable = {
        i: found
        for i, found in types.items()
        if found not in (_TEXT, pyarrow.null()) and not _has_empty_struct(found)
    }
    misfits = _misfits(rows, usable)
    return {i: _TEXT if i in misfits else usable.get(i, _TEXT) for i in places}


def schema_for(
    rows: Rows, names: list[str], declared: Sequence[pyarrow.DataType | None]
) -> pyarrow.Schema:
    """Returns a schema that all the rows fit, with the declared types wherever those will do."""
    types = {i: given for i, given in enumerate(declared) if given is not None}
    misfits = _misfits(rows, types)
    types |= _inferred_types(rows, [i for i in range(len(names)) if i in misfits or i not in types])
    return pyarrow.schema([(name, types[i]) for i, name in enumerate(names)])


def table_of(rows: Iterable[Sequence[Any]], schema: pyarrow.Schema) -> pyarrow.Table:
    """Returns some of the rows for which `schema_for` has made the schema."""
    batches = [
        pyarrow.record_batch(list(map(_array_of, chunk, schema.types)), schema=schema)
        for chunk in _chunks(rows)
    ]
    return pyarrow.Table.from_batches(batches, schema)


def column_of(cells: Iterable[Any]) -> pyarrow.ChunkedArray:
    """Returns a column of any objects."""
    rows = [[None if is_missing(cell) else cell] for cell in cells]
    return table_of(rows, schema_for(lambda: rows, ["cell"], [None])).column(0)
