"""Trees beyond lists, tuples and dicts: the classes whose instances the engine holds as nodes.

Those are named tuples, deques, ordered dicts, and classes registered with sennit or with optree.
"""

from __future__ import annotations

import sys

from .. import _core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    #: From an instance to its children, its meta data, and its children's keys or None.
    Flatten = Callable[[Any], tuple[Iterable[Any], Any, Iterable[Any] | None]]
    #: From the meta data and the children to an instance.
    Unflatten = Callable[[Any, list[Any]], Any]


class NodeRules:
    """How the instances of one class are taken apart and put together."""

    __slots__ = ("flatten", "unflatten")

    def __init__(self, flatten: Flatten, unflatten: Unflatten) -> None:
        self.flatten = flatten
        self.unflatten = unflatten


#: The classes that are registered with sennit.
registered_nodes: dict[type, NodeRules] = {}


class NodeClass:
    """The class of a node, as the engine holds it. Nodes of equal classes have one structure."""

    __slots__ = ("cls", "meta", "unflatten")

    def __init__(self, cls: type, meta: object, unflatten: Unflatten) -> None:
        self.cls = cls
        self.meta = meta
        self.unflatten = unflatten

    def build(self, children: list[Any]) -> object:
        """Makes an instance. The extension calls this when a node comes back to Python."""
        return self.unflatten(self.meta, children)

    def __getattr__(self, name: str) -> object:
        """Passes for the class itself, since the engine asks for its `__name__`."""
        return getattr(self.cls, name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NodeClass) and (self.cls, self.meta) == (other.cls, other.meta)

    def __repr__(self) -> str:
        if self.meta:
            return f"{self.cls.__name__} {self.meta!r}"
        return self.cls.__name__


def _optree_rules(cls: type) -> NodeRules | None:
    # A class can be registered with optree only if something else has imported that.
    optree = sys.modules.get("optree")
    if optree is None:
        return None
    entry = optree.register_pytree_node.get(cls, namespace="sennit")
    if entry is None or entry.kind.name != "CUSTOM":
        return None

    def flatten(value: Any) -> tuple[Iterable[Any], Any, Iterable[Any] | None]:
        children, meta, *rest = entry.flatten_func(value)
        keys = rest[0] if rest else None
        return children, meta, keys

    return NodeRules(flatten, entry.unflatten_func)


def _standard_library_rules(cls: Any) -> NodeRules | None:
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return NodeRules(
            flatten=lambda value: (value, None, cls._fields),
            unflatten=lambda _, children: cls(*children),
        )

    # These go by name, so that `collections` need not be imported.
    if cls.__module__ != "collections":
        return None
    if cls.__name__ == "deque":
        return NodeRules(
            flatten=lambda value: (value, value.maxlen, None),
            unflatten=lambda maxlen, children: cls(children, maxlen),
        )
    if cls.__name__ == "OrderedDict":
        return NodeRules(
            flatten=lambda value: (value.values(), tuple(value), value),
            unflatten=lambda keys, children: cls(zip(keys, children, strict=True)),
        )
    return None


def _rules_for(cls: type) -> NodeRules | None:
    if cls in registered_nodes:
        return registered_nodes[cls]
    return _optree_rules(cls) or _standard_library_rules(cls)


# The ids of the dataclass instances that are being searched, since one may hold itself.
_being_searched: set[int] = set()


def _rules_for_traced_dataclass(value: Any) -> NodeRules | None:
    """An unregistered dataclass is opaque, unless that would hide traced values in it."""
    cls = type(value)
    if not hasattr(cls, "__dataclass_fields__") or id(value) in _being_searched:
        return None

    names = tuple(field.name for field in sys.modules["dataclasses"].fields(cls))
    fields = [getattr(value, name, None) for name in names]
    _being_searched.add(id(value))
    try:
        is_traced = _core.is_traced(fields)
    finally:
        _being_searched.discard(id(value))
    if not is_traced:
        return None

    return NodeRules(
        flatten=lambda _: (fields, None, names),
        unflatten=lambda _, children: bare_instance(cls, zip(names, children, strict=True)),
    )


def as_node(value: object) -> _core.Handle | None:
    """Returns the engine's node for an instance, or None if its class is no tree."""
    cls = type(value)
    rules = _rules_for(cls) or _rules_for_traced_dataclass(value)
    if rules is None:
        return None

    children, meta, keys = rules.flatten(value)
    items = list(children)
    if keys is None:
        keys = range(len(items))
    return _core.node_new(NodeClass(cls, meta, rules.unflatten), tuple(keys), items)


def child_keys(value: object) -> list[Any] | None:
    """Returns the keys that the engine has for an instance's children, or None if it is no node."""
    rules = _rules_for(type(value)) or _rules_for_traced_dataclass(value)
    if rules is None:
        return None
    _, _, keys = rules.flatten(value)
    return list(keys or ())


def children_by_key(node: object) -> dict[Any, Any]:
    """Returns the children of an instance whose class is a tree."""
    rules = _rules_for(type(node))
    assert rules is not None
    children, _, keys = rules.flatten(node)
    if keys is None:
        return dict(enumerate(children))
    return dict(zip(keys, children, strict=True))


def with_children(node: object, children: list[Any]) -> object:
    """Returns an instance like one whose class is a tree, with other children."""
    rules = _rules_for(type(node))
    assert rules is not None
    _, meta, _ = rules.flatten(node)
    return rules.unflatten(meta, children)


def bare_instance(cls: type, fields: Iterable[tuple[str, object]]) -> object:
    """Makes an instance without its `__init__`, whose checks a traced value would not pass."""
    instance: object = object.__new__(cls)
    for name, value in fields:
        object.__setattr__(instance, name, value)
    return instance


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    """Returns the tree with `function` applied to each leaf."""
    shape = _core.shape(tree)
    return _core.unflatten(shape, [function(leaf) for leaf in _core.leaves(tree)])


def flatten_like(model: Any, tree: Any) -> list[Any]:
    """Lists what `tree` has in the places where the tree `model` has its leaves."""
    return _core.flatten_as(_core.shape(model), tree)
