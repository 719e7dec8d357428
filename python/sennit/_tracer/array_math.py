"""The functions that an array has as methods or operators, and the tables of its attributes.

`sennit.numpy` offers the same functions, and builds the rest of its own on them.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from .._primitive import apply
from .arrays import (
    Axes,
    asarray,
    dtype_of,
    normalize_axes,
    ravel,
    reshape,
    shape_of,
    squeeze,
    transpose,
)

# ---- Cell by cell ----


def elementwise(primitive_name: str, result: str, dtype: Any = None) -> Callable[..., Any]:
    """Makes the function for a primitive. `result` says what it gives, for its docstring.

    With a `dtype`, the operands are first converted to that.
    """

    def function(*operands: Any) -> Any:
        arrays = [asarray(operand, dtype) for operand in operands]
        return apply(primitive_name, *arrays)

    function.__name__ = primitive_name
    function.__doc__ = f"Returns {result}, cell by cell."
    return function


multiply = elementwise("mul", "the product of two arrays")
maximum = elementwise("max", "the greater of two arrays")
minimum = elementwise("min", "the lesser of two arrays")
rint = elementwise("round", "the nearest whole number, or for a half the even one")
sqrt = elementwise("sqrt", "the square root")


def square(x: Any) -> Any:
    """Returns each cell times itself."""
    return multiply(x, x)


def round(x: Any, decimals: int = 0) -> Any:
    """Returns each cell rounded to so many decimals. A half goes to the even neighbour."""
    if not decimals:
        return rint(x)
    scale = 10.0**decimals
    return rint(asarray(x) * scale) / scale


def clip(x: Any, min: Any = None, max: Any = None) -> Any:
    """Returns each cell brought within the bounds `min` and `max`, of which either may be None."""
    clipped = asarray(x) if min is None else maximum(x, min)
    if max is None:
        return clipped
    return minimum(clipped, max)


# ---- Reductions ----


def _reduction(primitive_name: str, result: str) -> Callable[..., Any]:
    """Makes the function for a primitive. `result` says what it gives, for its docstring."""

    def function(x: Any, axis: Axes = None, *, keepdims: bool = False) -> Any:
        x = asarray(x)
        if axis is None and not keepdims:
            return apply(primitive_name, x)

        axes = normalize_axes(axis, x.ndim)
        reduced = apply(primitive_name, x, axes=axes)
        if keepdims:
            return reduced
        return squeeze(reduced, axes)

    function.__name__ = primitive_name
    function.__doc__ = (
        f"Returns {result}, over one axis, several, or by default all.\n\n"
        "With `keepdims`, those axes stay in the result, with size 1."
    )
    return function


reduce_sum = _reduction("reduce_sum", "the sum of the cells")
reduce_prod = _reduction("reduce_prod", "the product of the cells")
reduce_max = _reduction("reduce_max", "the greatest cell")
reduce_min = _reduction("reduce_min", "the least cell")
reduce_and = _reduction("reduce_and", "whether every cell is true")
reduce_or = _reduction("reduce_or", "whether some cell is true")
argmax = _reduction("argmax", "the index of the greatest cell")
argmin = _reduction("argmin", "the index of the least cell")


def mean(x: Any, axis: Axes = None, *, keepdims: bool = False) -> Any:
    """Returns the mean of the cells. `axis` and `keepdims` are as for `sum`."""
    x = asarray(x)
    total = reduce_sum(x, axis, keepdims=keepdims)
    count = math.prod(x.shape[i] for i in normalize_axes(axis, x.ndim))
    return total / float(count)


def var(x: Any, axis: Axes = None, *, keepdims: bool = False) -> Any:
    """Returns the mean squared distance from the mean. `axis` and `keepdims` are as for `sum`."""
    distances = asarray(x) - mean(x, axis, keepdims=True)
    return mean(square(distances), axis, keepdims=keepdims)


def std(x: Any, axis: Axes = None, *, keepdims: bool = False) -> Any:
    """Returns the square root of `var`. `axis` and `keepdims` are as for `sum`."""
    return sqrt(var(x, axis, keepdims=keepdims))


# ---- Products ----


def _have_matrix_product(a: Any, b: Any) -> bool:
    if a.ndim == 0 or b.ndim == 0:
        return False
    rows_of_b = b.shape[0] if b.ndim == 1 else b.shape[-2]
    return bool(a.shape[-1] == rows_of_b)


def matmul(a: Any, b: Any) -> Any:
    """Returns the matrix product, as `a @ b` does. It raises `ValueError` if there is none."""
    a = asarray(a)
    b = asarray(b)
    if not _have_matrix_product(a, b):
        raise ValueError(f"the shapes {a.shape} and {b.shape} have no matrix product")

    # The primitive multiplies with broadcasting and sums over an axis, so the axis that the two
    # share must have one place in both, counted from the last.
    if b.ndim == 1:
        shared_axis = a.ndim - 1
    else:
        a_is_vector = a.ndim == 1
        a = a[..., None]
        if not a_is_vector:
            b = b[..., None, :, :]
        shared_axis = max(a.ndim, b.ndim) - 2
    product = apply("dot_general", a, b, axes=(shared_axis,))
    return squeeze(product, shared_axis)


def ndim(x: Any) -> int:
    """Returns the number of an array's axes."""
    return len(asarray(x).shape)


def dot(a: Any, b: Any) -> Any:
    """Returns the product of two numbers, vectors or matrices.

    It raises `NotImplementedError` if `a` has more than one axis and `b` more than two.
    """
    if ndim(a) > 1 and ndim(b) > 2:
        raise NotImplementedError("sennit.numpy has no dot over more axes; see matmul")
    if ndim(a) == 0 or ndim(b) == 0:
        return multiply(a, b)
    return matmul(a, b)


# ---- An array's attributes ----


def _as_one_argument(arguments: tuple[Any, ...]) -> Any:
    """A method may be given a tuple, its items, or nothing."""
    if len(arguments) == 1:
        return arguments[0]
    return arguments or None


#: Each gives the attribute's value for an array.
PROPERTIES: dict[str, Callable[[Any], Any]] = {
    "shape": shape_of,
    "dtype": dtype_of,
    "ndim": lambda x: len(shape_of(x)),
    "size": lambda x: math.prod(shape_of(x)),
    "T": transpose,
}

#: Each takes the array as its first argument.
METHODS: dict[str, Callable[..., Any]] = {
    "astype": lambda x, dtype: asarray(x, dtype),
    "flatten": lambda x: reshape(x, -1),
    "reshape": lambda x, *sizes: reshape(x, _as_one_argument(sizes)),
    "transpose": lambda x, *axes: transpose(x, _as_one_argument(axes)),
    "ravel": ravel,
    "squeeze": squeeze,
    "clip": clip,
    "round": round,
    "sum": reduce_sum,
    "prod": reduce_prod,
    "max": reduce_max,
    "min": reduce_min,
    "all": reduce_and,
    "any": reduce_or,
    "argmax": argmax,
    "argmin": argmin,
    "mean": mean,
    "var": var,
    "std": std,
    "dot": dot,
}
