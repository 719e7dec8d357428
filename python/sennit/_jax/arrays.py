"""The types of a context's leaves, which JAX wants to be the same in each step and each branch.

A Python number has a weak type, which gives way to the dtype of what it meets. And inside a
`shard_map`, a value's type says whether it differs between the shards.
"""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
from jax.interpreters import ad

from .versions import Aval, varying_axes


def type_of(leaf: Any) -> Aval | None:
    """Returns None for what JAX cannot compute with, such as a text."""
    try:
        return jax.typeof(leaf)
    except TypeError:
        return None


def zeros(aval: Aval) -> Any:
    if jax.dtypes.issubdtype(aval.dtype, jax.dtypes.extended):  # Such as a random key.
        return jnp.zeros(aval.shape, aval.dtype)
    return ad.instantiate_zeros(ad.Zero(aval))


def _first(one: Any, other: Any) -> Any:
    """Returns the value of `one`, in a type that could hold `other` too."""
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
