"""Making arrays, their attributes and indexing: what `sennit.numpy` and the operators share."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from . import _core
from ._types import ARRAY, BOOL, FLOAT, INT, new_type
from ._values import NUMBERS, Operand, Tracer, Zero, apply, opened

Shape = tuple[int, ...]


class DType(str):
    """The name of a cell's type. Narrower ones are accepted, and widened to 64 bits."""

    def __call__(self, value: Any) -> Any:
        return asarray(value, self)

    def __eq__(self, other: object) -> bool:
        try:
            return str(self) == str(dtype_named(other))
        except TypeError:
            return False

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


DTYPES = {BOOL: DType("bool"), INT: DType("int64"), FLOAT: DType("float64")}


def dtype_named(given: Any) -> DType:
    name = str(getattr(given, "__name__", given)).removeprefix("u")
    for dtype in DTYPES.values():
        if name.rstrip("_0123456789") == dtype.rstrip("64"):
            return dtype
    raise TypeError(f"sennit has bools, ints and floats, but no dtype {given!r}")


def shape_of(x: Any) -> Shape:
    """The sizes of an array's axes."""
    if not isinstance(x, Operand) and hasattr(x, "shape"):
        return tuple(x.shape)
    return tuple(_core.detail(x)[1:]) if _core.tag(x) == ARRAY else ()


def dtype_of(x: Any) -> DType:
    if not isinstance(x, Operand) and hasattr(x, "dtype"):
        return dtype_named(x.dtype)
    return DTYPES[_core.tag(_core.detail(x)[0] if _core.tag(x) == ARRAY else x)]


def filled(shape: Shape, dtype: DType, cells: list[Any]) -> Any:
    tag = next(tag for tag, each in DTYPES.items() if each is dtype)
    return _core.array(new_type(ARRAY, (new_type(tag), *shape)), cells)


def _flat(rows: Any) -> tuple[Shape, list[Any]]:
    if hasattr(rows, "tolist"):
        return shape_of(rows), _flat(rows.tolist())[1]
    if not isinstance(rows, (list, tuple, range)):
        return (), [rows]
    parts = [_flat(row) for row in rows]
    if odd := [shape for shape, _ in parts if shape != parts[0][0]]:
        raise ValueError(f"an array's rows must have one shape, not {parts[0][0]} and {odd[0]}")
    return (len(parts), *(parts[0][0] if parts else ())), [x for _, cells in parts for x in cells]


def _from_buffer(value: Any) -> Any:
    view = memoryview(value)
    kind = view.format[-1]
    dtype = DTYPES[BOOL if kind == "?" else FLOAT if kind in "efd" else INT]
    native = len(view.format) == 1 and kind != "e"
    return filled(tuple(view.shape or ()), dtype, _flat((view if native else value).tolist())[1])


def asarray(value: Any, dtype: Any = None) -> Any:
    """An array of a number, of nested lists, or of anything with a buffer, such as NumPy's."""
    if isinstance(value, Zero):
        value = _core.materialize(value)
    if isinstance(value, Operand) and _core.tag(value) in NUMBERS:
        array = value if _core.tag(value) == ARRAY else apply("reshape", value, shape=())
    elif isinstance(value, Tracer) and not isinstance(value := opened(value), (list, tuple)):
        raise TypeError(f"an array has numbers and a fixed shape, which {value!r} has not")
    elif isinstance(value, (list, tuple)) and _core.is_traced(value):
        rows = [asarray(row) for row in value]
        array = apply("concatenate", *(reshape(row, (1, *row.shape)) for row in rows), axis=0)
    elif isinstance(value, (int, float, list, tuple, range)):
        shape, cells = _flat(value)
        tags = {_core.tag(cell) for cell in {type(cell): cell for cell in cells}.values()}
        if not tags <= DTYPES.keys():
            raise TypeError("an array holds bools, floats and ints of up to 64 bits")
        array = filled(shape, DTYPES[max(tags, default=FLOAT)], cells)
    elif isinstance(value, (str, dict)) or value is None:
        raise TypeError(f"expected a number or an array, got {value!r}")
    else:
        array = _from_buffer(value)
    if dtype is None or (wanted := dtype_named(dtype)) is array.dtype:
        return array
    return apply("convert", array, dtype=str(wanted))


def as_shape(shape: Any) -> Shape:
    return tuple(int(size) for size in shape) if isinstance(shape, (list, tuple)) else (int(shape),)


def reshape(x: Any, shape: Any) -> Any:
    """The same cells in another shape. One size may be -1."""
    x, sizes = asarray(x), as_shape(shape)
    known = math.prod(size for size in sizes if size != -1)
    if sizes.count(-1) == 1 and known:
        sizes = tuple(x.size // known if size == -1 else size for size in sizes)
    return x if sizes == x.shape else apply("reshape", x, shape=sizes)


def axis_in(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ValueError(f"an array of {rank} axes has no axis {axis}")
    return axis % rank


def transpose(x: Any, axes: Any = None) -> Any:
    """Its axes in another order; by default, reversed."""
    x = asarray(x)
    order = range(x.ndim)[::-1] if axes is None else [axis_in(axis, x.ndim) for axis in axes]
    return apply("transpose", x, axes=tuple(order))


def index_array(x: Any, index: Any) -> Any:
    parts = list(index) if isinstance(index, tuple) else [index]
    taken = sum(part is not None and part is not ... for part in parts)
    if taken > x.ndim:
        raise IndexError(f"{taken} indices are too many for the shape {x.shape}")
    arrays = [p for p in parts if isinstance(p, list) or shape_of(p)]
    picks = [i for i, p in enumerate(parts) if not (p is None or p is ... or isinstance(p, slice))]
    if len(arrays) > 1 or (arrays and picks[-1] - picks[0] >= len(picks)):
        raise NotImplementedError("sennit.numpy takes one array as an index, with ints beside it")
    axis, skipped = 0, x.ndim - taken
    for part in parts:
        if part is ...:
            axis, skipped = axis + skipped, 0
        elif part is None:
            x, axis = reshape(x, (*x.shape[:axis], 1, *x.shape[axis:])), axis + 1
        elif isinstance(part, slice):
            rows = range(x.shape[axis])[part]
            if rows != range(x.shape[axis]):
                x = apply("slice", x, axis=axis, start=rows.start, count=len(rows), step=rows.step)
            axis += 1
        else:
            places = asarray(part)
            if places.dtype == "bool":
                raise NotImplementedError("a mask gives a shape that is not fixed; use where")
            if isinstance(part, int) and not -x.shape[axis] <= part < x.shape[axis]:
                raise IndexError(f"index {part} is out of range for axis {axis} of {x.shape}")
            x, axis = apply("gather", x, places, axis=axis), axis + places.ndim
    return x


def _spread(function: Callable[[Any, Any], Any]) -> Callable[[Any], Any]:
    """A method that takes a tuple, or its items."""
    return lambda x: lambda *more: function(x, more[0] if len(more) == 1 else more or None)


ATTRIBUTES: dict[str, Callable[[Any], Any]] = {
    "shape": shape_of,
    "dtype": dtype_of,
    "ndim": lambda x: len(shape_of(x)),
    "size": lambda x: math.prod(shape_of(x)),
    "T": transpose,
    "astype": lambda x: lambda dtype: asarray(x, dtype),
    "flatten": lambda x: lambda: reshape(x, -1),
    "reshape": _spread(reshape),
    "transpose": _spread(transpose),
}
