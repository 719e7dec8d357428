"""The names of primitives, some of which differ between sennit and JAX."""

from __future__ import annotations

#: JAX's names for primitives, with sennit's.
ALIASES = {
    "while": "while_loop",
    "cond": "switch",
    "jit": "call",
    "pjit": "call",
    "select_n": "select",
}


def shared_name(name: str) -> str:
    """Returns the one name that stands in a dispatcher for all the names of a primitive."""
    return ALIASES.get(name, name)


def names_of_jax_primitive(name: str) -> tuple[str, ...]:
    """Returns the names under which a dispatcher may hold a handler for a primitive of JAX."""
    if name == "remat2":  # Users know it as `jax.checkpoint` and `jax.remat`.
        return (name, "checkpoint", "remat")
    return (shared_name(name),)


def is_jax_primitive(key: object) -> bool:
    """This goes by the names of its classes, so that JAX need not be imported."""
    return any(
        cls.__name__ == "Primitive" and cls.__module__.startswith("jax.")
        for cls in type(key).__mro__
    )
