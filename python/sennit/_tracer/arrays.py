"""Dtypes, making arrays, and changing their shapes. All of it takes traced and concrete arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from .. import _core
from .._primitive import apply
from .._state.types import NUMBER_TAGS, new_type
from .base import Operand, Zero, unpack

Shape = tuple[int, ...]
Axes = int | Sequence[int] | None

# ---- Dtypes ----


class DType(str):
    """The name of a cell's type. It is equal to the narrower ones, which are widened to 64 bits."""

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


BOOL = DType("bool")
INT64 = DType("int64")
FLOAT64 = DType("float64")

_DTYPES_BY_FAMILY = {"bool": BOOL, "int": INT64, "float": FLOAT64}
_DTYPES_BY_TAG = {_core.TYPE_BOOL: BOOL, _core.TYPE_INT: INT64, _core.TYPE_FLOAT: FLOAT64}
_TAGS_BY_DTYPE = {dtype: tag for tag, dtype in _DTYPES_BY_TAG.items()}


def dtype_named(given: Any) -> DType:
    """Returns the dtype for a class such as `float`, a NumPy dtype, or a name such as "uint8"."""
    name = str(getattr(given, "__name__", given))
    family = name.removeprefix("u").rstrip("_0123456789")
    if family not in _DTYPES_BY_FAMILY:
        raise TypeError(f"sennit has bools, ints and floats, but no dtype {given!r}")
    return _DTYPES_BY_FAMILY[family]


def dtype_of(x: Any) -> DType:
    """Returns the dtype of a number, an array, or the type of either."""
    if not isinstance(x, Operand) and hasattr(x, "dtype"):
        return dtype_named(x.dtype)
    tag = _core.type_tag(x)
    if tag == _core.TYPE_ARRAY:
        cell_type, *_ = _core.type_detail(x)
        tag = _core.type_tag(cell_type)
    return _DTYPES_BY_TAG[tag]


def shape_of(x: Any) -> Shape:
    """Returns the sizes of an array's axes, as a tuple. It is empty for anything but an array."""
    if not isinstance(x, Operand) and hasattr(x, "shape"):
        return tuple(x.shape)
    if _core.type_tag(x) != _core.TYPE_ARRAY:
        return ()
    _, *sizes = _core.type_detail(x)
    return tuple(sizes)


# ---- Making arrays ----


def array_from_cells(shape: Shape, dtype: DType, cells: list[Any]) -> Any:
    """Makes a concrete array from its cells in row-major order."""
    cell_type = new_type(_TAGS_BY_DTYPE[dtype])
    return _core.array_new(new_type(_core.TYPE_ARRAY, (cell_type, *shape)), cells)


def _shape_and_cells(rows: Any) -> tuple[Shape, list[Any]]:
    """Flattens a number, an array, or nested sequences of them."""
    if hasattr(rows, "tolist"):
        _, cells = _shape_and_cells(rows.tolist())
        return shape_of(rows), cells
    if not isinstance(rows, (list, tuple, range)):
        return (), [rows]
    if len(rows) == 0:
        return (0,), []

    flat_rows = [_shape_and_cells(row) for row in rows]
    first_shape, _ = flat_rows[0]
    cells = []
    for row_shape, row_cells in flat_rows:
        if row_shape != first_shape:
            raise ValueError(
                f"an array's rows must have one shape, not {first_shape} and {row_shape}"
            )
        cells += row_cells
    return (len(rows), *first_shape), cells


def _widest_dtype(cells: list[Any]) -> DType:
    one_of_each_class = {type(cell): cell for cell in cells}
    tags = {_core.type_tag(cell) for cell in one_of_each_class.values()}
    if not tags <= _DTYPES_BY_TAG.keys():
        raise TypeError("an array holds bools, floats and ints of up to 64 bits")
    if not tags or _core.TYPE_FLOAT in tags:
        return FLOAT64
    if _core.TYPE_INT in tags:
        return INT64
    return BOOL


def _dtype_of_buffer(view: memoryview) -> DType:
    code = view.format[-1]  # This is a code of the module `struct`, after any mark of byte order.
    if code == "?":
        return BOOL
    if code in "efd":
        return FLOAT64
    return INT64


def _from_buffer(value: Any) -> Any:
    view = memoryview(value)
    # A view can list neither half floats nor cells with a byte order, but their owner can.
    is_listable = len(view.format) == 1 and view.format != "e"
    rows = view.tolist() if is_listable else value.tolist()
    _, cells = _shape_and_cells(rows)
    return array_from_cells(tuple(view.shape or ()), _dtype_of_buffer(view), cells)


def _from_traced_rows(rows: Sequence[Any]) -> Any:
    arrays = [asarray(row) for row in rows]
    with_row_axis = [reshape(array, (1, *array.shape)) for array in arrays]
    return apply("concatenate", *with_row_axis, axis=0)


def _to_array(value: Any) -> Any:
    if type(value) is Zero:
        value = _core.materialize(value)

    if isinstance(value, Operand):
        tag = _core.type_tag(value)
        if tag == _core.TYPE_ARRAY:
            return value
        if tag in NUMBER_TAGS:
            return apply("reshape", value, shape=())
        if tag == _core.TYPE_ANY:
            raise TypeError(
                f"an array has a fixed shape, but only the run can tell what {value!r} is; "
                "if it comes from embed, give that its dimensions"
            )
        value = unpack(value)
        if not isinstance(value, (list, tuple)):
            raise TypeError(f"an array has numbers and a fixed shape, which {value!r} has not")

    if isinstance(value, (list, tuple)) and _core.is_traced(value):
        return _from_traced_rows(value)
    if isinstance(value, (int, float, list, tuple, range)):
        shape, cells = _shape_and_cells(value)
        return array_from_cells(shape, _widest_dtype(cells), cells)
    if isinstance(value, (str, dict)) or value is None:
        raise TypeError(f"expected a number or an array, got {value!r}")
    return _from_buffer(value)


def asarray(value: Any, dtype: Any = None) -> Any:
    """Returns an array of a number, of nested lists, or of anything with a buffer, such as NumPy's.

    The numbers may be traced. With a `dtype`, the cells are converted to it. It raises `TypeError`
    for what is no number, and `ValueError` for rows of different shapes.
    """
    array = _to_array(value)
    if dtype is None:
        return array
    wanted = dtype_named(dtype)
    if wanted is array.dtype:
        return array
    return apply("convert", array, dtype=str(wanted))


# ---- Shapes and axes ----


def as_shape(shape: Any) -> Shape:
    """Returns a tuple of sizes for a sequence of them, or for a lone one."""
    if isinstance(shape, (list, tuple)):
        return tuple(int(size) for size in shape)
    return (int(shape),)


def normalize_axis(axis: int, rank: int) -> int:
    """Returns an axis as it is counted from the first, or raises if there is no such axis."""
    if not -rank <= axis < rank:
        raise ValueError(f"an array of {rank} axes has no axis {axis}")
    return axis % rank


def normalize_axes(axes: Axes, rank: int) -> tuple[int, ...]:
    """Does the same for one axis, for several, or for None, which stands for all."""
    if axes is None:
        return tuple(range(rank))
    if isinstance(axes, int):
        return (normalize_axis(axes, rank),)
    return tuple(normalize_axis(axis, rank) for axis in axes)


def reshape(x: Any, shape: Any) -> Any:
    """Returns the same cells in another shape. One size may be -1, and is then worked out."""
    x = asarray(x)
    sizes = as_shape(shape)
    known_cells = math.prod(size for size in sizes if size != -1)
    if sizes.count(-1) == 1 and known_cells != 0:
        missing_size = x.size // known_cells
        sizes = tuple(missing_size if size == -1 else size for size in sizes)

    if sizes == x.shape:
        return x
    return apply("reshape", x, shape=sizes)


def ravel(x: Any) -> Any:
    """Returns the cells of an array in one row."""
    return reshape(x, asarray(x).size)


def squeeze(x: Any, axis: Axes = None) -> Any:
    """Returns the array without the given axes of size 1, or by default without all of those."""
    x = asarray(x)
    if axis is None:
        return reshape(x, [size for size in x.shape if size != 1])
    dropped = normalize_axes(axis, x.ndim)
    return reshape(x, [size for i, size in enumerate(x.shape) if i not in dropped])


def transpose(x: Any, axes: Any = None) -> Any:
    """Returns the array with its axes in the order that `axes` lists, or by default reversed."""
    x = asarray(x)
    if axes is None:
        order = tuple(reversed(range(x.ndim)))
    else:
        order = tuple(normalize_axis(axis, x.ndim) for axis in axes)
    return apply("transpose", x, axes=order)
