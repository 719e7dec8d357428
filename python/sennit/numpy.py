"""Enough of NumPy for scores, votes and confidence, on traced and concrete arrays alike.

Cells are bools, or ints and floats of 64 bits. A function that is missing says so by name.
"""

from __future__ import annotations

import builtins
import math
from collections.abc import Callable, Sequence
from typing import Any

from ._arrays import DTYPES, as_shape, asarray, axis_in, dtype_named, dtype_of, filled, reshape
from ._arrays import shape_of as shape
from ._arrays import transpose as transpose
from ._values import Array, apply

ndarray = Array
bool_, int64, float64 = DTYPES.values()
int32, float32 = int64, float64
pi, e, inf, nan = math.pi, math.e, math.inf, math.nan
newaxis = None
array = asarray
Axes = int | Sequence[int] | None


def _elementwise(name: str, dtype: Any = None) -> Callable[..., Any]:
    def function(*operands: Any) -> Any:
        return apply(name, *(asarray(operand, dtype) for operand in operands))

    function.__name__, function.__doc__ = name, f"The primitive {name}, cell by cell."
    return function


add, subtract, multiply, divide = map(_elementwise, ("add", "sub", "mul", "div"))
mod, floor_divide, power, negative = map(_elementwise, ("rem", "floordiv", "pow", "neg"))
abs, sign, maximum, minimum = map(_elementwise, ("abs", "sign", "max", "min"))
floor, ceil, rint, sqrt = map(_elementwise, ("floor", "ceil", "round", "sqrt"))
sin, cos, tan, tanh = map(_elementwise, ("sin", "cos", "tan", "tanh"))
exp, expm1, log, log1p = map(_elementwise, ("exp", "expm1", "log", "log1p"))
equal, not_equal, less, less_equal = map(_elementwise, ("eq", "ne", "lt", "le"))
greater, greater_equal, isfinite, isnan = map(_elementwise, ("gt", "ge", "is_finite", "isnan"))
logical_and, logical_or = _elementwise("and", bool), _elementwise("or", bool)
logical_xor, logical_not = _elementwise("xor", bool), _elementwise("not", bool)
absolute, remainder, true_divide = abs, mod, divide


def square(x: Any) -> Any:
    """Each cell times itself."""
    return multiply(x, x)


def round(x: Any, decimals: int = 0) -> Any:
    """To so many decimals; a half goes to the even neighbour."""
    return rint(asarray(x) * 10.0**decimals) / 10.0**decimals if decimals else rint(x)


def isinf(x: Any) -> Any:
    """Which cells are infinite."""
    return abs(x) == inf


def clip(x: Any, min: Any = None, max: Any = None) -> Any:
    """Each cell, brought within the bounds."""
    x = asarray(x) if min is None else maximum(x, min)
    return x if max is None else minimum(x, max)


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    """For each cell, one of two."""
    return apply("select", asarray(condition, bool), asarray(if_true), asarray(if_false))


# Making arrays


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    """An array with one value in every cell."""
    sizes = as_shape(shape)
    if isinstance(fill_value, (int, float)):
        kind = dtype_named(dtype or type(fill_value))
        cell = {"bool": bool, "int64": int, "float64": float}[kind](fill_value)
        return filled(sizes, kind, [cell] * math.prod(sizes))
    return broadcast_to(asarray(fill_value, dtype), sizes)


def zeros(shape: Any, dtype: Any = None) -> Any:
    """An array of 0."""
    return full(shape, 0.0, dtype)


def ones(shape: Any, dtype: Any = None) -> Any:
    """An array of 1."""
    return full(shape, 1.0, dtype)


def full_like(x: Any, fill_value: Any, dtype: Any = None) -> Any:
    """`full`, with another's shape and dtype."""
    x = x if hasattr(x, "dtype") else asarray(x)
    return full(shape(x), fill_value, dtype or dtype_of(x))


def zeros_like(x: Any, dtype: Any = None) -> Any:
    """`zeros`, with another's shape and dtype."""
    return full_like(x, 0, dtype)


def ones_like(x: Any, dtype: Any = None) -> Any:
    """`ones`, with another's shape and dtype."""
    return full_like(x, 1, dtype)


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    """Numbers from `start` (or 0) up to `stop`, which is left out."""
    start, stop = (0, start) if stop is None else (start, stop)
    cells = [start + i * step for i in range(math.ceil((stop - start) / step))]
    return asarray(cells, dtype or type(start + stop + step))


def linspace(start: float, stop: float, num: int = 50, endpoint: bool = True) -> Any:
    """`num` evenly spaced numbers."""
    steps = builtins.max(1, num - endpoint)
    return asarray(
        [stop if i == steps else start + (stop - start) * i / steps for i in range(num)], float
    )


def eye(size: int, dtype: Any = None) -> Any:
    """The identity matrix."""
    return asarray([[i == j for j in range(size)] for i in range(size)], dtype or float)


# Shapes


def ndim(x: Any) -> int:
    """The number of axes."""
    return len(asarray(x).shape)


def broadcast_to(x: Any, shape: Any) -> Any:
    """The array, repeated to fill a shape."""
    return apply("broadcast", asarray(x), shape=as_shape(shape))


def ravel(x: Any) -> Any:
    """The cells, in one row."""
    return reshape(x, asarray(x).size)


def expand_dims(x: Any, axis: int) -> Any:
    """The array with one more axis, of size 1."""
    sizes = asarray(x).shape
    axis = axis_in(axis, len(sizes) + 1)
    return reshape(x, (*sizes[:axis], 1, *sizes[axis:]))


def _axes(x: Any, axis: Axes) -> tuple[int, ...]:
    chosen = range(x.ndim) if axis is None else [axis] if isinstance(axis, int) else axis
    return tuple(axis_in(each, x.ndim) for each in chosen)


def squeeze(x: Any, axis: Axes = None) -> Any:
    """The array without those axes, or without all of size 1."""
    x = asarray(x)
    gone = [i for i in _axes(x, axis) if axis is not None or x.shape[i] == 1]
    return reshape(x, [size for i, size in enumerate(x.shape) if i not in gone])


def concatenate(arrays: Sequence[Any], axis: int = 0) -> Any:
    """Arrays end to end, along an axis that they have."""
    parts = [asarray(part) for part in arrays]
    if not parts:
        raise ValueError("there is no array to join")
    return apply("concatenate", *parts, axis=axis_in(axis, parts[0].ndim))


def stack(arrays: Sequence[Any], axis: int = 0) -> Any:
    """Arrays of one shape, along a new axis."""
    return concatenate([expand_dims(part, axis) for part in arrays], axis)


def take(x: Any, indices: Any, axis: int | None = None) -> Any:
    """The rows at those indices. One out of range is an `IndexError`."""
    x = ravel(x) if axis is None else asarray(x)
    return apply("gather", x, asarray(indices), axis=axis_in(axis or 0, x.ndim))


# Reductions


def _reduction(name: str) -> Callable[..., Any]:
    def function(x: Any, axis: Axes = None, *, keepdims: bool = False) -> Any:
        x = asarray(x)
        if axis is None and not keepdims:
            return apply(name, x)
        kept = apply(name, x, axes=_axes(x, axis))
        return kept if keepdims else squeeze(kept, _axes(x, axis))

    function.__name__, function.__doc__ = name, f"The primitive {name}, over some axes or all."
    return function


sum, prod, max, min = map(_reduction, ("reduce_sum", "reduce_prod", "reduce_max", "reduce_min"))
all, any, argmax, argmin = map(_reduction, ("reduce_and", "reduce_or", "argmax", "argmin"))


def mean(x: Any, axis: Axes = None, *, keepdims: bool = False) -> Any:
    """The mean, over some axes or all."""
    x = asarray(x)
    return sum(x, axis, keepdims=keepdims) / float(math.prod(x.shape[i] for i in _axes(x, axis)))


def var(x: Any, axis: Axes = None, *, keepdims: bool = False) -> Any:
    """The mean squared distance from the mean."""
    return mean(square(asarray(x) - mean(x, axis, keepdims=True)), axis, keepdims=keepdims)


def std(x: Any, axis: Axes = None, *, keepdims: bool = False) -> Any:
    """The root of `var`."""
    return sqrt(var(x, axis, keepdims=keepdims))


def matmul(a: Any, b: Any) -> Any:
    """The matrix product, as `@` gives it."""
    a, b = asarray(a), asarray(b)
    if not a.ndim or not b.ndim or a.shape[-1] != b.shape[-2 if b.ndim > 1 else 0]:
        raise ValueError(f"the shapes {a.shape} and {b.shape} have no matrix product")
    if b.ndim > 1:
        a, b = a[..., None], b if a.ndim == 1 else b[..., None, :, :]
    axis = builtins.max(a.ndim, b.ndim) - (2 if b.ndim > 1 else 1)
    return squeeze(apply("dot_general", a, b, axes=(axis,)), axis)


def dot(a: Any, b: Any) -> Any:
    """The product of numbers, vectors or matrices."""
    if ndim(a) > 1 and ndim(b) > 2:
        raise NotImplementedError("sennit.numpy has no dot over more axes; see matmul")
    return matmul(a, b) if ndim(a) and ndim(b) else multiply(a, b)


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
