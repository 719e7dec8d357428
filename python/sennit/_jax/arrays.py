"""The types of a context's leaves, which JAX wants to be the same in each step and each branch.

A Python number has a weak type, which gives way to the dtype of what it meets. And inside a
`shard_map`, a value's type says whether it differs between the shards. On a mesh with explicit
axes, it says how the value is split.
"""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
from jax.interpreters import ad
from jax.sharding import PartitionSpec

from .._interpreting.contexts import Uninitialized
from .versions import Aval, reshard, varying_axes


class Placeholder(jax.ShapeDtypeStruct):
    """Stands for an array of some type. Functions such as `jnp.zeros_like` take it."""

    def __init__(self, aval: Aval) -> None:
        jax.ShapeDtypeStruct.__init__(self, aval.shape, aval.dtype, weak_type=aval.weak_type)
        self.aval = aval


class Sentinel(Placeholder, Uninitialized):
    """An `Uninitialized` that JAX can take."""

    __setattr__ = object.__setattr__  # JAX sets the fields that the other base has frozen.


def type_of(leaf: Any) -> Aval | None:
    """Returns None for what JAX cannot compute with, such as a text."""
    if isinstance(leaf, Placeholder):
        return leaf.aval
    try:
        return jax.typeof(leaf)
    except TypeError:
        return None


def zeros(aval: Aval) -> Any:
    if jnp.issubdtype(aval.dtype, jax.dtypes.extended):  # Such as a random key.
        return jnp.zeros(aval.shape, aval.dtype)
    return ad.instantiate_zeros(ad.Zero(aval))


def is_split(spec: PartitionSpec) -> bool:
    return any(axis is not None for axis in spec)


def _first(one: Any, other: Any) -> Any:
    """Returns the value of `one`, in a type that could hold `other` too."""
    one_sharding = jax.typeof(one).sharding
    other_sharding = jax.typeof(other).sharding
    if is_split(other_sharding.spec):
        one = reshard(one, other_sharding)
    elif is_split(one_sharding.spec):
        other = reshard(other, one_sharding)
    return jnp.where(True, one, other)


def common_type(one: Aval | None, other: Aval | None) -> Aval | None:
    """Returns the type that holds the values of both, or None. Only a weak dtype may give way."""
    if one is None or other is None or one.shape != other.shape:
        return None
    if one == other:
        return one

    strong_dtypes = {aval.dtype for aval in (one, other) if not aval.weak_type}
    if len(strong_dtypes) > 1:
        return None
    (both,) = jax.make_jaxpr(_first)(one, other).out_avals
    return both if strong_dtypes <= {both.dtype} else None


def widen(value: Any, aval: Aval) -> Any:
    """Gives a value a type that `common_type` has found for it."""
    if jax.typeof(value) == aval:
        return value
    return _first(value, zeros(aval))


def can_stand_for(one: Aval, other: Aval) -> bool:
    """Says whether a program that was traced on one type takes the other too."""
    is_alike = (one.shape, one.dtype) == (other.shape, other.dtype)
    is_alike = is_alike and varying_axes(one) == varying_axes(other)
    return is_alike and one.sharding.spec == other.sharding.spec
