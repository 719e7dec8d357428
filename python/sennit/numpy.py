"""Enough of NumPy for scores, votes and confidence, on traced and concrete arrays alike.

Cells are bools, or ints and floats of 64 bits. Wherever an array is taken, a number or nested lists
will do, and the operands of a function that works cell by cell are broadcast to one shape. A
function that is missing says so by name.
"""

from __future__ import annotations

import builtins
import math
from collections.abc import Sequence
from typing import Any

from ._primitive import apply
from ._tracer import Array, array_math
from ._tracer.array_math import (
    argmax,
    argmin,
    clip,
    dot,
    elementwise,
    matmul,
    maximum,
    mean,
    minimum,
    multiply,
    ndim,
    rint,
    round,
    sqrt,
    square,
    std,
    var,
)
from ._tracer.arrays import (
    BOOL,
    FLOAT64,
    INT64,
    array_from_cells,
    as_shape,
    asarray,
    dtype_named,
    dtype_of,
    normalize_axis,
    ravel,
    reshape,
    shape_of,
    squeeze,
    transpose,
)

# ---- Classes, dtypes and constants ----

ndarray = Array
bool_ = BOOL
int64 = INT64
float64 = FLOAT64
int32 = INT64
float32 = FLOAT64

pi = math.pi
e = math.e
inf = math.inf
nan = math.nan
newaxis = None

# ---- Cell by cell ----

add = elementwise("add", "the sum of two arrays")
subtract = elementwise("sub", "the first array minus the second")
divide = elementwise("div", "the first array divided by the second")
floor_divide = elementwise("floordiv", "the first array divided by the second and rounded down")
mod = elementwise("rem", "the remainder of the first array divided by the second")
power = elementwise("pow", "the first array to the power of the second")
negative = elementwise("neg", "the number with the other sign")
abs = elementwise("abs", "the absolute value")
sign = elementwise("sign", "the sign, as -1, 0 or 1")
floor = elementwise("floor", "the number rounded down")
ceil = elementwise("ceil", "the number rounded up")

sin = elementwise("sin", "the sine")
cos = elementwise("cos", "the cosine")
tan = elementwise("tan", "the tangent")
tanh = elementwise("tanh", "the hyperbolic tangent")
exp = elementwise("exp", "e to the power of the number")
expm1 = elementwise("expm1", "`exp(x) - 1`, which stays accurate near 0")
log = elementwise("log", "the natural logarithm")
log1p = elementwise("log1p", "`log(1 + x)`, which stays accurate near 0")

equal = elementwise("eq", "whether two arrays are equal")
not_equal = elementwise("ne", "whether two arrays differ")
less = elementwise("lt", "whether the first array is less than the second")
less_equal = elementwise("le", "whether the first array is at most the second")
greater = elementwise("gt", "whether the first array is greater than the second")
greater_equal = elementwise("ge", "whether the first array is at least the second")
isfinite = elementwise("is_finite", "whether the number is neither infinite nor NaN")
isnan = elementwise("isnan", "whether the number is NaN")

logical_and = elementwise("and", "whether both of two arrays are true", bool)
logical_or = elementwise("or", "whether either of two arrays is true", bool)
logical_xor = elementwise("xor", "whether just one of two arrays is true", bool)
logical_not = elementwise("not", "whether the array is false", bool)

absolute = abs
remainder = mod
true_divide = divide


def isinf(x: Any) -> Any:
    """Returns whether the number is infinite, cell by cell."""
    return abs(x) == inf


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    """Returns the cell of `if_true` where the condition holds, and elsewhere that of `if_false`."""
    return apply("select", asarray(condition, bool), asarray(if_true), asarray(if_false))


# ---- Reductions ----

sum = array_math.reduce_sum
prod = array_math.reduce_prod
max = array_math.reduce_max
min = array_math.reduce_min
all = array_math.reduce_and
any = array_math.reduce_or

# ---- Making arrays ----

array = asarray

_CELL_CLASSES = {BOOL: bool, INT64: int, FLOAT64: float}


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    """Returns an array of that shape with `fill_value` in every cell.

    Its dtype is by default that of the value.
    """
    sizes = as_shape(shape)
    if not isinstance(fill_value, (int, float)):
        return broadcast_to(asarray(fill_value, dtype), sizes)

    dtype = dtype_named(dtype or type(fill_value))
    cell = _CELL_CLASSES[dtype](fill_value)
    return array_from_cells(sizes, dtype, [cell] * math.prod(sizes))


def zeros(shape: Any, dtype: Any = None) -> Any:
    """Returns an array of that shape with 0 in every cell, by default as a float."""
    return full(shape, 0.0, dtype)


def ones(shape: Any, dtype: Any = None) -> Any:
    """Returns an array of that shape with 1 in every cell, by default as a float."""
    return full(shape, 1.0, dtype)


def full_like(x: Any, fill_value: Any, dtype: Any = None) -> Any:
    """Returns an array of `fill_value` with the shape of `x`, and by default its dtype."""
    if not hasattr(x, "dtype"):
        x = asarray(x)
    return full(shape_of(x), fill_value, dtype or dtype_of(x))


def zeros_like(x: Any, dtype: Any = None) -> Any:
    """Returns an array of 0 with the shape of `x`, and by default its dtype."""
    return full_like(x, 0, dtype)


def ones_like(x: Any, dtype: Any = None) -> Any:
    """Returns an array of 1 with the shape of `x`, and by default its dtype."""
    return full_like(x, 1, dtype)


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    """Returns the numbers from `start` up to `stop`, which is left out, `step` apart.

    With one number, they go from 0 up to that. The arguments cannot be traced.
    """
    if stop is None:
        stop = start
        start = 0
    count = math.ceil((stop - start) / step)
    cells = [start + i * step for i in range(count)]
    widest_class = type(start + stop + step)
    return asarray(cells, dtype or widest_class)


def linspace(start: float, stop: float, num: int = 50, endpoint: bool = True) -> Any:
    """Returns `num` evenly spaced floats from `start` to `stop`.

    `stop` itself is left out if `endpoint` is false.
    """
    intervals = builtins.max(1, num - 1 if endpoint else num)
    cells = [start + (stop - start) * i / intervals for i in range(num)]
    if len(cells) > intervals:
        cells[intervals] = stop  # Rounding must not move the end.
    return asarray(cells, float)


def eye(size: int, dtype: Any = None) -> Any:
    """Returns the identity matrix of that size, by default of floats."""
    is_diagonal = [[i == j for j in range(size)] for i in range(size)]
    return asarray(is_diagonal, dtype or float)


# ---- Shapes ----

shape = shape_of


def broadcast_to(x: Any, shape: Any) -> Any:
    """Returns the array, repeated to fill a shape."""
    return apply("broadcast", asarray(x), shape=as_shape(shape))


def expand_dims(x: Any, axis: int) -> Any:
    """Returns the array with one more axis, of size 1, at the place `axis`."""
    sizes = asarray(x).shape
    axis = normalize_axis(axis, len(sizes) + 1)
    return reshape(x, (*sizes[:axis], 1, *sizes[axis:]))


def concatenate(arrays: Sequence[Any], axis: int = 0) -> Any:
    """Returns the arrays end to end, along an axis that they have.

    It raises `ValueError` if there is no array, or no such axis.
    """
    parts = [asarray(part) for part in arrays]
    if not parts:
        raise ValueError("there is no array to join")
    return apply("concatenate", *parts, axis=normalize_axis(axis, parts[0].ndim))


def stack(arrays: Sequence[Any], axis: int = 0) -> Any:
    """Returns arrays of one shape as one array, along a new axis at the place `axis`."""
    return concatenate([expand_dims(part, axis) for part in arrays], axis)


def take(x: Any, indices: Any, axis: int | None = None) -> Any:
    """Returns what the array has at those indices along an axis, or by default among all its cells.

    An index that is out of range is an `IndexError`.
    """
    if axis is None:
        x = ravel(x)
        axis = 0
    else:
        x = asarray(x)
    return apply("gather", x, asarray(indices), axis=normalize_axis(axis, x.ndim))


__all__ = [
    "abs", "absolute", "add", "all", "any", "arange", "argmax", "argmin", "array", "asarray",
    "bool_", "broadcast_to", "ceil", "clip", "concatenate", "cos", "divide", "dot", "e", "equal",
    "exp", "expand_dims", "expm1", "eye", "float32", "float64", "floor", "floor_divide", "full",
    "full_like", "greater", "greater_equal", "inf", "int32", "int64", "isfinite", "isinf", "isnan",
    "less", "less_equal", "linspace", "log", "log1p", "logical_and", "logical_not", "logical_or",
    "logical_xor", "matmul", "max", "maximum", "mean", "min", "minimum", "mod", "multiply", "nan",
    "ndarray", "ndim", "negative", "newaxis", "not_equal", "ones", "ones_like", "pi", "power",
    "prod", "ravel", "remainder", "reshape", "rint", "round", "shape", "sign", "sin", "sqrt",
    "square", "squeeze", "stack", "std", "subtract", "sum", "take", "tan", "tanh", "transpose",
    "true_divide", "var", "where", "zeros", "zeros_like",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    raise AttributeError(f"sennit.numpy has no {name}: it is a small part of NumPy")
