"""`array[index]`, for the part of NumPy's indexing whose result has a shape that is fixed."""

from __future__ import annotations

from typing import Any

from .._primitive import apply
from .arrays import asarray, reshape, shape_of


def _selects_by_position(part: Any) -> bool:
    """Tells whether a part of an index is an int or an array of them."""
    return part is not None and part is not ... and not isinstance(part, slice)


def _refuse_advanced_indexing(parts: list[Any]) -> None:
    """Raises where NumPy would pair up several arrays, or move an array's axes to the front."""
    arrays = [part for part in parts if isinstance(part, list) or shape_of(part)]
    if not arrays:
        return
    places = [i for i, part in enumerate(parts) if _selects_by_position(part)]
    are_adjacent = places[-1] - places[0] < len(places)
    if len(arrays) > 1 or not are_adjacent:
        raise NotImplementedError("sennit.numpy takes one array as an index, with ints beside it")


def _slice_axis(array: Any, axis: int, bounds: slice) -> Any:
    whole = range(array.shape[axis])
    rows = whole[bounds]
    if rows == whole:
        return array
    return apply("slice", array, axis=axis, start=rows.start, count=len(rows), step=rows.step)


def _positions(array: Any, axis: int, part: Any) -> Any:
    """Returns a part of an index as an array of positions along the axis."""
    positions = asarray(part)
    if positions.dtype == "bool":
        raise NotImplementedError("a mask gives a shape that is not fixed; use where")
    if isinstance(part, int) and not -array.shape[axis] <= part < array.shape[axis]:
        raise IndexError(f"index {part} is out of range for axis {axis} of {array.shape}")
    return positions


def index_array(array: Any, index: Any) -> Any:
    """Returns `array[index]`, applying the parts of the index from left to right."""
    parts = list(index) if isinstance(index, tuple) else [index]
    indexed_axes = len([part for part in parts if part is not None and part is not ...])
    if indexed_axes > array.ndim:
        raise IndexError(f"{indexed_axes} indices are too many for the shape {array.shape}")
    _refuse_advanced_indexing(parts)

    axes_in_ellipsis = array.ndim - indexed_axes
    axis = 0  # The axis of `array`, as it is by now, that the next part applies to.
    for part in parts:
        if part is ...:
            axis += axes_in_ellipsis
            axes_in_ellipsis = 0
        elif part is None:
            array = reshape(array, (*array.shape[:axis], 1, *array.shape[axis:]))
            axis += 1
        elif isinstance(part, slice):
            array = _slice_axis(array, axis, part)
            axis += 1
        else:
            positions = _positions(array, axis, part)
            array = apply("gather", array, positions, axis=axis)
            axis += positions.ndim
    return array
