"""Trees: lists, tuples, dicts, None and registered classes are structure, and all else is a leaf.

A dict's leaves go by its sorted keys.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from . import _core
from ._state.trees import NodeRules, bare_instance, registered_nodes

Class = TypeVar("Class", bound=type)


def _as_one_leaf(leaf: Any) -> Any:
    """Wraps an object so that the engine gives it back as it is, even if it is a tree."""
    return leaf if isinstance(leaf, _core.Handle) else _core.opaque(leaf)


class PyTreeDef:
    """The structure of a tree, without its leaves. `tree_structure` makes one.

    Two are equal if their trees differ only in their leaves.
    """

    def __init__(self, shape: _core.Handle) -> None:
        self._shape = shape

    @property
    def num_leaves(self) -> int:
        """The number of leaves that a tree of this structure has."""
        return len(_core.leaves(self._shape))

    def unflatten(self, leaves: Iterable[Any]) -> Any:
        """Returns the tree of this structure that has these leaves."""
        return _core.unflatten(self._shape, [_as_one_leaf(leaf) for leaf in leaves])

    def flatten_up_to(self, tree: Any) -> list[Any]:
        """Lists what a tree has in the places of this structure's leaves.

        It raises `ValueError` if the tree has another structure above those places.
        """
        return _core.flatten_as(self._shape, tree)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, PyTreeDef):
            return False
        try:
            at_our_holes = self.flatten_up_to(other._shape)
        except ValueError:
            return False
        return _core.equal(at_our_holes, _core.leaves(self._shape))

    def __hash__(self) -> int:
        return self.num_leaves

    def __repr__(self) -> str:
        return f"PyTreeDef({_core.show(self._shape)})"


def tree_flatten(tree: Any) -> tuple[list[Any], PyTreeDef]:
    """Returns a list of a tree's leaves, and its structure."""
    return tree_leaves(tree), tree_structure(tree)


def tree_leaves(tree: Any) -> list[Any]:
    """Returns a list of a tree's leaves."""
    return _core.leaves(tree)


def tree_structure(tree: Any) -> PyTreeDef:
    """Returns a tree's structure."""
    return PyTreeDef(_core.shape(tree))


def tree_unflatten(structure: PyTreeDef, leaves: Iterable[Any]) -> Any:
    """Returns the tree that has this structure and these leaves."""
    return structure.unflatten(leaves)


def tree_map(function: Callable[..., Any], tree: Any, *more: Any) -> Any:
    """Returns the tree with `function` applied to each leaf.

    With more trees, the function also gets what each of those has in the leaf's place. It raises
    `ValueError` if one of them has no such place.
    """
    structure = tree_structure(tree)
    columns = [structure.flatten_up_to(each) for each in (tree, *more)]
    return structure.unflatten(map(function, *columns))


def register_pytree_node(
    cls: type,
    flatten: Callable[[Any], tuple[Iterable[Any], Any]],
    unflatten: Callable[[Any, Any], Any],
) -> None:
    """Makes the class `cls` a tree, so that the parts of its instances can be traced.

    `flatten(instance)` gives `(children, meta)`, where the meta data is part of the structure.
    `unflatten(meta, children)` gives an instance.
    """

    def flatten_without_keys(instance: Any) -> tuple[Iterable[Any], Any, None]:
        children, meta = flatten(instance)
        return children, meta, None

    registered_nodes[cls] = NodeRules(flatten_without_keys, unflatten)


def register_dataclass(
    cls: Class, data_fields: Sequence[str] | None = None, meta_fields: Sequence[str] | None = None
) -> Class:
    """Makes the dataclass `cls` a tree, and returns it, so that it serves as a decorator.

    Its data fields are traced, and its meta fields are part of the structure. By default the meta
    fields are those with `metadata={"static": True}`, and the data fields are all the others. It
    raises `ValueError` unless each field is in exactly one of the two lists.
    """
    fields = dataclasses.fields(cls)
    names = [field.name for field in fields]
    if meta_fields is None:
        meta_fields = [field.name for field in fields if field.metadata.get("static")]
    meta = tuple(meta_fields)
    if data_fields is None:
        data_fields = [name for name in names if name not in meta]
    data = tuple(data_fields)
    if sorted(data + meta) != sorted(names):
        raise ValueError(f"each of the fields {names} must be data or meta, once: {data}, {meta}")

    def flatten(instance: Any) -> tuple[list[Any], tuple[Any, ...], tuple[str, ...]]:
        children = [getattr(instance, name) for name in data]
        meta_values = tuple(getattr(instance, name) for name in meta)
        return children, meta_values, data

    def unflatten(meta_values: tuple[Any, ...], children: list[Any]) -> object:
        return bare_instance(cls, zip(meta + data, (*meta_values, *children), strict=True))

    registered_nodes[cls] = NodeRules(flatten, unflatten)
    return cls


__all__ = [
    "PyTreeDef", "register_dataclass", "register_pytree_node", "tree_flatten", "tree_leaves",
    "tree_map", "tree_structure", "tree_unflatten",
]  # fmt: skip
