"""The types that the engine gives to the values of converted code."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from .. import _core
from .._primitive import bind
from .._state.errors import Error
from .._state.trees import map_leaves
from .._state.types import Type, new_type
from .._tracer import Tracer, unpack_p
from .values import refuse


def _with_ints_apart(of: Type) -> Type:
    """Returns a type in which bytes stands for int, so that it does not agree with float."""
    tag = _core.type_tag(of)
    if tag == _core.TYPE_INT:
        return new_type(_core.TYPE_BYTES)
    if tag in (_core.TYPE_LIST, _core.TYPE_OPTIONAL):
        return new_type(tag, _with_ints_apart(_core.type_detail(of)))
    if tag == _core.TYPE_TREE and _core.leaves(_core.type_detail(of)):
        tree_type: Type = _core.type_of(map_leaves(_with_ints_apart, _core.type_detail(of)))
        return tree_type
    return of


def common_type(values: Sequence[Any], *, widens_ints: bool = False) -> Type:
    """Returns a type that all the values have, or refuses. An int prints unlike an equal float."""
    types: list[Type] = list(dict.fromkeys(_core.type_of(value) for value in values))
    try:
        if not widens_ints:
            functools.reduce(_core.unify, map(_with_ints_apart, types))
        return functools.reduce(_core.unify, types)
    except Error:
        names = " and ".join(map(repr, types))
    refuse(
        f"a result, or an item of a list of traced length, must have one type, but here are {names}"
        "; make them alike, as with 0.0 for 0, or None for a field that is missing"
    )


def cast(value: Any, wanted: Type) -> Any:
    """Returns a value as one leaf of a type that it fits."""
    is_leaf = isinstance(value, Tracer) or _core.type_tag(value) != _core.TYPE_TREE
    if is_leaf and _core.type_of(value) == wanted:
        return value
    return bind(unpack_p, value, {"types": wanted})


def without_kind(value: Tracer) -> Any:
    """Returns another handle of a traced value, which stands for no more than its type."""
    (handle,) = _core.leaves(value)
    return handle


def blank(of: Type) -> Any:
    """Returns a value of some type, for a result that will not be looked at."""
    zero = _core.zero_of(of)
    try:
        return _core.materialize(zero)
    except (Error, TypeError):
        return zero
