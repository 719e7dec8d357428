"""Classes whose instances are trees: named tuples, and those registered with us or with optree."""

from __future__ import annotations

import sys

from . import _core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    Flatten = Callable[[Any], tuple[Iterable[Any], Any, Iterable[Any] | None]]
    Unflatten = Callable[[Any, list[Any]], Any]

#: For each class: instance -> (children, meta, keys), and (meta, children) -> instance.
nodes: dict[type, tuple[Flatten, Unflatten]] = {}


class Maker:
    """The class of a node, as the engine holds it."""

    __slots__ = ("cls", "meta", "unflatten")

    def __init__(self, cls: type, meta: object, unflatten: Unflatten) -> None:
        self.cls, self.meta, self.unflatten = cls, meta, unflatten

    def build(self, children: list[Any]) -> object:
        return self.unflatten(self.meta, children)

    def __getattr__(self, name: str) -> object:  # the engine asks for __name__
        return getattr(self.cls, name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Maker) and (self.cls, self.meta) == (other.cls, other.meta)

    def __repr__(self) -> str:
        return self.cls.__name__ + (f" {self.meta!r}" if self.meta else "")


def rules_for(cls: Any) -> tuple[Flatten, Unflatten] | None:
    if cls in nodes:
        return nodes[cls]
    optree = sys.modules.get("optree")
    entry = optree and optree.register_pytree_node.get(cls, namespace="sennit")
    if entry and entry.kind.name == "CUSTOM":
        flatten: Any = lambda value: (*entry.flatten_func(value), None)[:3]  # noqa: E731
        return flatten, entry.unflatten_func
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return lambda value: (value, None, cls._fields), lambda _, children: cls(*children)
    if cls.__module__ != "collections":
        return None
    if cls.__name__ == "deque":
        return lambda value: (value, value.maxlen, None), lambda most, items: cls(items, most)
    if cls.__name__ == "OrderedDict":
        return (
            lambda value: (value.values(), tuple(value), value),
            lambda keys, items: cls(zip(keys, items, strict=True)),
        )
    return None


_looking_into: set[int] = set()


def _rules_if_traced(value: Any) -> tuple[Flatten, Unflatten] | None:
    """An unregistered dataclass is opaque, unless that would hide traced values in it."""
    cls = type(value)
    if not hasattr(cls, "__dataclass_fields__") or id(value) in _looking_into:
        return None
    names = tuple(field.name for field in sys.modules["dataclasses"].fields(cls))
    fields = [getattr(value, name, None) for name in names]
    _looking_into.add(id(value))
    try:
        if not _core.is_traced(fields):
            return None
    finally:
        _looking_into.discard(id(value))
    return (
        lambda _: (fields, None, names),
        lambda _, children: blank_instance(cls, zip(names, children, strict=True)),
    )


def as_node(value: object) -> object | None:
    cls = type(value)
    rules = rules_for(cls) or _rules_if_traced(value)
    if not rules:
        return None
    children, meta, keys = rules[0](value)
    items = list(children)
    names = tuple(range(len(items)) if keys is None else keys)
    node: object = _core.node(Maker(cls, meta, rules[1]), names, items)
    return node


def blank_instance(cls: type, fields: Iterable[tuple[str, object]]) -> object:
    """An instance made without its `__init__`, whose checks a traced value would not pass."""
    instance: object = object.__new__(cls)
    for name, value in fields:
        object.__setattr__(instance, name, value)
    return instance
