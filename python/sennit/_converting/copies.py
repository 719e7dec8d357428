"""Copying the containers and instances of converted code, with other parts in them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._state.trees import as_node
from .values import fields_of, holds_traced, is_instance_with_fields, set_contents


def is_tree(value: Any) -> bool:
    if isinstance(value, (list, tuple, dict)):
        return True
    if not is_instance_with_fields(value) or not holds_traced(value):
        return False
    return hasattr(value, "__dataclass_fields__") or as_node(value) is not None


def rebuilt(value: Any, change: Callable[[Any, Any], Any]) -> Any:
    """Returns a copy of a container or an instance, with `change(key, part)` for each part."""
    if isinstance(value, (list, tuple)):
        names = getattr(value, "_fields", range(len(value)))
        return sequence_like(value, list(map(change, names, value)))
    if isinstance(value, dict):
        copy = value.copy()
        copy.update({key: change(key, part) for key, part in value.items()})
        return copy
    fields = {name: change(name, part) for name, part in fields_of(value).items()}
    return instance_like(value, fields)


def sequence_like(model: Any, items: list[Any]) -> Any:
    """Returns a list, a tuple or a named tuple of the same class as `model`."""
    return getattr(model, "_make", type(model))(items)


def instance_like(model: Any, fields: dict[str, Any]) -> Any:
    """Returns an instance of the same class as `model`, without running its `__init__`."""
    cls: Any = type(model)
    instance = cls.__new__(cls) if isinstance(model, BaseException) else object.__new__(cls)
    set_contents(instance, fields)
    return instance
