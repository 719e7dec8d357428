"""Taking contexts apart, and comparing them.

A handler may add leaves to a context, so two contexts need not have one structure. Their leaves are
matched by their paths.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
from jax.tree_util import GetAttrKey, SequenceKey

from .. import _core
from .._state.errors import exception_for
from .._state.trees import registered_nodes
from .versions import Aval

#: The keys that lead from a context to one of its leaves.
Path = tuple[Any, ...]
Leaves = dict[Path, Any]


class _SennitNode:
    """Shows JAX an instance of a class that is registered with sennit alone."""

    def __init__(self, instance: Any) -> None:
        self.instance = instance

    def flatten(self) -> tuple[list[tuple[Any, Any]], tuple[type, Any]]:
        cls = type(self.instance)
        children, meta, names = registered_nodes[cls].flatten(self.instance)
        shown = _show_sennit_nodes(list(children))
        keys = map(SequenceKey, range(len(shown))) if names is None else map(GetAttrKey, names)
        return list(zip(keys, shown, strict=True)), (cls, meta)

    @staticmethod
    def unflatten(class_and_meta: tuple[type, Any], children: Any) -> Any:
        """Gives an instance of the user's class, so that no `_SennitNode` reaches a handler."""
        cls, meta = class_and_meta
        return registered_nodes[cls].unflatten(meta, list(children))


jax.tree_util.register_pytree_with_keys(_SennitNode, _SennitNode.flatten, _SennitNode.unflatten)


def _show_sennit_nodes(tree: Any) -> Any:
    if not any(type(leaf) in registered_nodes for leaf in jax.tree.leaves(tree)):
        return tree
    return jax.tree.map(lambda x: _SennitNode(x) if type(x) in registered_nodes else x, tree)


class FlatContext(NamedTuple):
    """A context's structure, and its leaves in order."""

    structure: Any
    leaves: Leaves

    def build(self, replacements: Mapping[Path, Any] | None = None) -> Any:
        """Returns the context, with other leaves at some paths."""
        given = replacements or {}
        leaves = [given.get(path, leaf) for path, leaf in self.leaves.items()]
        return self.structure.unflatten(leaves)


def flatten(ctx: Any) -> FlatContext:
    pairs, structure = jax.tree_util.tree_flatten_with_path(_show_sennit_nodes(ctx))
    return FlatContext(structure, dict(pairs))


def field_of(path: Path) -> Any:
    """Returns the name, key or index of the context's field in which a leaf is."""
    for attribute in ("name", "key", "idx"):
        if path and hasattr(path[0], attribute):
            return getattr(path[0], attribute)
    return None


def fields_of(ctx: Any) -> list[Any]:
    """Lists a context's data fields, also those that hold no leaf."""
    shown = _show_sennit_nodes(ctx)
    pairs, _ = jax.tree_util.tree_flatten_with_path(shown, is_leaf=lambda node: node is not shown)
    return [field_of(path) for path, _ in pairs]


def name_of(path: Path) -> str:
    """Returns what a message calls a leaf, such as "context.seen[0]"."""
    return f"context{jax.tree_util.keystr(path)}"


def mistake(message: str, fault: int = _core.FAULT_VALUE) -> BaseException:
    """Returns the error that the engine would raise. The walk adds the equation's line to it."""
    return exception_for(fault, message)


def type_mistake(complaint: str, path: Path, one: Aval | None, other: Aval | None) -> BaseException:
    """Returns the error for a leaf that has two types, of which None is that of no array."""
    if one is None or other is None:
        reason = "is no array; make it a meta field, or register its class as a tree"
    else:
        reason = f"is both {one.str_short()} and {other.str_short()}"
    return mistake(f"{complaint}: {name_of(path)} {reason}", _core.FAULT_TYPE)


def is_same(one: Any, other: Any) -> bool:
    """Says whether two leaves are known to be equal while the program is being built."""
    if one is other:
        return True
    return type(one) is type(other) and not hasattr(one, "shape") and bool(one == other)


def find_difference(one: FlatContext, other: FlatContext) -> str | None:
    """Returns the words for how the structures of two contexts differ, or None if they do not."""
    for path in (*one.leaves, *other.leaves):
        if path not in one.leaves or path not in other.leaves:
            return f"see its leaf {name_of(path)}"
    if one.structure != other.structure:
        return f"{one.structure} is not like {other.structure}"
    return None
