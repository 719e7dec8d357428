"""Trees: lists, tuples, dicts, None and registered classes are structure, and all else a leaf.

A dict's leaves go by its sorted keys.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from . import _core, _trees

Class = TypeVar("Class", bound=type)


class PyTreeDef:
    """A tree without its leaves."""

    def __init__(self, shape: _core.Handle) -> None:
        self._shape = shape

    @property
    def num_leaves(self) -> int:
        """How many leaves it takes."""
        return len(_core.leaves(self._shape))

    def unflatten(self, leaves: Iterable[Any]) -> Any:
        """The tree with these leaves."""
        return _core.unflatten(self._shape, [_kept(leaf) for leaf in leaves])

    def flatten_up_to(self, tree: Any) -> list[Any]:
        """What a tree has where this has its leaves."""
        return list(_core.flatten_as(self._shape, tree))

    def __eq__(self, other: object) -> bool:
        try:
            return isinstance(other, PyTreeDef) and _core.equal(
                self.flatten_up_to(other._shape), _core.leaves(self._shape)
            )
        except ValueError:
            return False

    def __hash__(self) -> int:
        return self.num_leaves

    def __repr__(self) -> str:
        return f"PyTreeDef({_core.shown(self._shape)})"


def _kept(leaf: Any) -> Any:
    """A leaf comes back as the object that it is."""
    return leaf if isinstance(leaf, _core.Handle) else _core.opaque(leaf)


def tree_flatten(tree: Any) -> tuple[list[Any], PyTreeDef]:
    """The leaves and the structure."""
    return tree_leaves(tree), tree_structure(tree)


def tree_leaves(tree: Any) -> list[Any]:
    """The leaves."""
    return list(_core.leaves(tree))


def tree_structure(tree: Any) -> PyTreeDef:
    """The structure."""
    return PyTreeDef(_core.shape(tree))


def tree_unflatten(structure: PyTreeDef, leaves: Iterable[Any]) -> Any:
    """The tree of that structure with those leaves."""
    return structure.unflatten(leaves)


def tree_map(function: Callable[..., Any], tree: Any, *more: Any) -> Any:
    """The tree with `function` applied to each leaf, and to what the others have there."""
    structure = tree_structure(tree)
    columns = [structure.flatten_up_to(each) for each in (tree, *more)]
    return structure.unflatten(map(function, *columns))


def register_pytree_node(
    cls: type,
    flatten: Callable[[Any], tuple[Iterable[Any], Any]],
    unflatten: Callable[[Any, Any], Any],
) -> None:
    """Makes a class a tree: `flatten(x) -> (children, meta)`, `unflatten(meta, children) -> x`."""
    _trees.nodes[cls] = lambda value: (*flatten(value), None), unflatten


def register_dataclass(
    cls: Class, data_fields: Sequence[str] | None = None, meta_fields: Sequence[str] | None = None
) -> Class:
    """Makes a dataclass a tree. Its data fields are traced, and its meta fields are structure.

    Without the lists, the meta fields are those with `metadata={"static": True}`.
    """
    fields = dataclasses.fields(cls)
    static = [field.name for field in fields if field.metadata.get("static")]
    names = [field.name for field in fields]
    meta = tuple(static if meta_fields is None else meta_fields)
    data = tuple(
        [name for name in names if name not in meta] if data_fields is None else data_fields
    )
    if sorted(data + meta) != sorted(names):
        raise ValueError(f"each of the fields {names} must be data or meta, once: {data}, {meta}")

    def flatten(value: Any) -> tuple[list[Any], tuple[Any, ...], tuple[str, ...]]:
        return [getattr(value, n) for n in data], tuple(getattr(value, n) for n in meta), data

    def unflatten(known: tuple[Any, ...], children: list[Any]) -> object:
        return _trees.blank_instance(cls, zip(meta + data, (*known, *children), strict=True))

    _trees.nodes[cls] = flatten, unflatten
    return cls


__all__ = [
    "PyTreeDef", "register_dataclass", "register_pytree_node", "tree_flatten", "tree_leaves",
    "tree_map", "tree_structure", "tree_unflatten",
]  # fmt: skip
