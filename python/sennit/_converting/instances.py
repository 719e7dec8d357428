"""Making instances of the user's classes, whose fields may be traced."""

from __future__ import annotations

import dataclasses
import inspect
import typing
from enum import Enum
from types import SimpleNamespace, UnionType
from typing import Any

from .._ops.bodies import item_type
from .._ops.schema import register_schema
from .._state.trees import bare_instance, registered_nodes
from .._tracer import Tracer
from . import adopting, loops, paths, prelude
from .failures import plainly
from .objects import class_member, is_converted
from .state import Region, current, own
from .values import Choice, Encoded, Run, class_of, fields_of, holds_traced, refuse

_PYDANTIC_CHECKS = ("validators", "field_validators", "root_validators", "model_validators")


def is_made_here(cls: type) -> bool:
    """Tells whether `construct` makes the instances of a class."""
    if issubclass(cls, (BaseException, SimpleNamespace)) or hasattr(cls, "_fields"):
        return True
    if issubclass(cls, (Enum, str, int, float, tuple, list, set)):
        return False
    return not current.get().libraries.has_class(cls)


def _construct_dataclass(cls: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    call = current.get().call
    given = plainly(inspect.signature(cls).bind, *args, **kwargs).arguments
    values = {}
    for field in dataclasses.fields(cls):
        if field.name in given:
            values[field.name] = given.pop(field.name)
        elif field.default_factory is not dataclasses.MISSING:
            values[field.name] = call(field.default_factory)
        elif field.default is not dataclasses.MISSING:
            values[field.name] = field.default
    if given:
        refuse(f"{cls.__name__} has an InitVar, which is not converted; make that a field")
    instance: Any = own(bare_instance(cls, values.items()))
    if hasattr(cls, "__post_init__"):
        call(instance.__post_init__)
    return instance


def _fits(value: Any, annotation: Any) -> bool:
    """Tells whether Pydantic would surely take a value as it is."""
    origin = typing.get_origin(annotation)
    inside = typing.get_args(annotation)
    if type(value) is Choice:
        return all(_fits(value.options[i], annotation) for i in value.possible)
    if isinstance(value, Encoded) and value.cls is annotation:
        return True
    if origin in (typing.Union, UnionType):
        return any(_fits(value, each) for each in inside)
    if origin is typing.Literal:
        return not holds_traced(value) and value in inside
    if origin is list and type(value) is list:
        return all(_fits(_an_item(item), inside[0]) for item in value)
    return annotation is Any or class_of(value) is annotation


def _an_item(item: Any) -> Any:
    """Returns a value like those that a run stands for. It is good for nothing else."""
    if type(item) is not Run:
        return item
    region = Region()
    traced = region.add_input(item_type(item.items))
    example, _ = region.run(lambda: adopting.adopt(traced, item.hint))
    return example


def _as_declared(value: Any, annotation: Any) -> Any:
    """Does what Pydantic would do to a traced value, or refuses."""
    if annotation is float and class_of(value) is int:
        return current.get().call(float, value)
    if isinstance(value, Tracer) and typing.get_origin(annotation) is typing.Literal:
        return current.get().call(prelude.one_of, typing.get_args(annotation), value)
    if not _fits(value, annotation):
        refuse(f"Pydantic would have to check that this traced value is a {annotation}")
    return value


def _construct_model(cls: Any, kwargs: dict[str, Any]) -> Any:
    checks = cls.__pydantic_decorators__
    fields = cls.model_fields
    has_checks = (
        any(getattr(checks, name) for name in _PYDANTIC_CHECKS) or cls.__pydantic_post_init__
    )
    changes_texts = any(name.startswith("str_") for name in cls.model_config)
    if has_checks or changes_texts or any(each.metadata or each.alias for each in fields.values()):
        refuse(
            f"the validators, limits or aliases of {cls.__name__} need plain values; "
            "build it in a function that is decorated with sennit.tool, or return a dict"
        )
    values = {}
    for name, field in fields.items():
        if name in kwargs:
            hint = field.annotation
            values[name] = paths.split(
                lambda each, hint=hint: _as_declared(each, hint), kwargs[name]
            )
            if type(values[name]) is list:
                values[name] = own(list(values[name]))  # Pydantic copies a list.
        elif field.is_required():
            refuse(f"{cls.__name__} lacks its field `{name}`")
        else:
            values[name] = adopting.adopt(field.get_default(call_default_factory=True))
    if cls not in registered_nodes:
        register_schema(cls)  # This makes its instances trees.
    return own(cls.model_construct(**values))


def construct(cls: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Returns `cls(*args, **kwargs)`."""
    initializer = class_member(cls, "__init__")
    is_traced = holds_traced((args, kwargs))
    if hasattr(cls, "__pydantic_decorators__"):
        return _construct_model(cls, kwargs) if is_traced else own(plainly(cls, *args, **kwargs))
    if issubclass(cls, dict):  # Calling a TypedDict gives a plain dict.
        if is_traced and not hasattr(cls, "__total__"):
            refuse(f"a {cls.__name__} cannot hold traced values; use a dict")
        made = plainly(cls, *args, **kwargs)
        return own(made) if type(made) is dict else made

    new = class_member(cls, "__new__")
    has_own_steps = is_converted(getattr(new, "__func__", None)) or is_converted(type(cls).__call__)
    if has_own_steps:
        if is_traced or current.get().regions:
            refuse(f"{cls.__name__} has a `__new__` or a metaclass, which is not converted")
        return plainly(cls, *args, **kwargs)
    if is_converted(initializer):
        instance = own(plainly(cls.__new__, cls, *(args if issubclass(cls, BaseException) else ())))
        current.get().call(initializer, instance, *args, **kwargs)
        return instance
    if "__dataclass_fields__" in vars(cls):
        return _construct_dataclass(cls, args, kwargs)
    instance = plainly(cls, *args, **kwargs)
    return instance if isinstance(instance, tuple) else own(instance)


def dumped(value: Any) -> Any:
    """Returns what `model_dump` or `asdict` gives, for an instance with traced fields."""
    if type(value) is list:
        return loops.listed(loops.mapped(dumped, value))
    if type(value) is dict:
        return own({key: paths.split(dumped, part) for key, part in value.items()})
    checks = getattr(value, "__pydantic_decorators__", None)
    if checks is None and not dataclasses.is_dataclass(value):
        return value
    if checks and (checks.field_serializers or checks.model_serializers or checks.computed_fields):
        refuse(f"the serializers of {type(value).__name__} need plain values; build a dict")
    declared = type(value).model_fields if checks else value.__dataclass_fields__
    names = [name for name, each in declared.items() if not getattr(each, "exclude", False)]
    return dumped({name: fields_of(value)[name] for name in names})
