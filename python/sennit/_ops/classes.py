"""The specs of dataclasses, Pydantic models and named tuples, whose instances are trees.

An answer's validators run once, in `_build`. Wherever else an instance is made from what the engine
holds, they do not run, since the fields may be traced, and have been validated already.
"""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import inspect
from typing import Any

from .. import _core
from .._state.errors import warn_user
from .._state.trees import NodeRules, bare_instance, registered_nodes
from .constraints import unchecked
from .containers import Record, Rejection, Step, encode, validate
from .fields import is_field_info, pydantic_fields
from .pydantic_types import judge_for
from .specs import Spec

# ---- What a class says of itself ----

_EARLY_MODES = ("before", "wrap", "plain")
_TEXT_SETTINGS = (
    "str_strip_whitespace", "str_to_lower", "str_to_upper", "str_min_length", "str_max_length",
)  # fmt: skip


def docstring_of(cls: Any) -> str | None:
    """Returns the docstring that was written for a class itself, or None."""
    generic = getattr(cls, "__pydantic_generic_metadata__", {}).get("origin")
    written = vars(generic or cls).get("__doc__")
    # Python makes one up from the signature of a dataclass or a named tuple.
    if not written or written.startswith(f"{cls.__name__}(") or written == cls.__name__:
        return None
    return inspect.cleandoc(written)


def _pydantic_validators(cls: Any) -> list[Any]:
    """Lists what Pydantic knows of each validator of a class: its mode, and perhaps its fields."""
    decorators = getattr(cls, "__pydantic_decorators__", None)
    if decorators is None:
        return []
    kinds = ("field_validators", "model_validators", "validators", "root_validators")
    return [found.info for kind in kinds for found in getattr(decorators, kind).values()]


def _settings_of(cls: Any) -> dict[str, Any]:
    return getattr(cls, "model_config", None) or getattr(cls, "__pydantic_config__", {})


def _has_own_post_init(cls: Any) -> bool:
    """Pydantic gives a model with private attributes a `model_post_init` of its own."""
    method = inspect.unwrap(getattr(cls, "model_post_init", object))
    return not method.__module__.startswith(("pydantic.", "builtins"))


def _needs_init_vars(cls: Any) -> bool:
    """Tells whether a dataclass cannot be made from its fields alone, because of an `InitVar`."""
    if not hasattr(cls, "__dataclass_fields__") or not hasattr(cls, "__post_init__"):
        return False
    names = {field.name for field in dataclasses.fields(cls)}
    parameters = inspect.signature(cls).parameters.values()
    return any(each.name not in names and each.default is each.empty for each in parameters)


def _uses_pydantic(cls: Any) -> bool:
    """Only Pydantic knows what a `Field(...)` means as the default in a plain dataclass."""
    if pydantic_fields(cls) is not None:
        return True
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    return any(is_field_info(field.default) for field in fields)


def _checks_itself(cls: Any) -> bool:
    """Tells whether making an instance runs code or rules that the engine does not have."""
    if hasattr(cls, "__post_init__") or _has_own_post_init(cls) or _pydantic_validators(cls):
        return True
    settings = _settings_of(cls)
    has_text_rules = any(settings.get(setting) for setting in _TEXT_SETTINGS)
    return has_text_rules or getattr(cls, "__pydantic_custom_init__", False)


def _mends_input(cls: Any, field_name: str | None) -> bool:
    """Tells whether a validator sees a field, or with None the whole, before any check."""
    if field_name is None and _settings_of(cls).get("str_strip_whitespace"):
        return True
    for info in _pydantic_validators(cls):
        names = getattr(info, "fields", (None,))
        applies = field_name in names or (field_name is not None and "*" in names)
        if applies and info.mode in _EARLY_MODES:
            return True
    return False


def _computed_names(cls: Any) -> list[str]:
    """Lists the fields of a dataclass that only its `__post_init__` can set."""
    if not dataclasses.is_dataclass(cls) or not hasattr(cls, "__post_init__"):
        return []
    if _needs_init_vars(cls):
        return []
    return [field.name for field in dataclasses.fields(cls) if not field.init]


# ---- Instances ----


def _model_instance(cls: Any, values: dict[str, Any]) -> Any:
    """`model_construct` calls `model_post_init`, which may make private attributes from fields."""
    is_concrete = not any(isinstance(leaf, _core.Handle) for leaf in values.values())
    if not is_concrete and _has_own_post_init(cls):
        state = {
            "__pydantic_fields_set__": set(values),
            "__pydantic_extra__": None,
            "__pydantic_private__": None,
        }
        return bare_instance(cls, (values | state).items())

    instance = cls.model_construct(**values)
    vars(instance).update(values)  # What it does to the fields has been done once already.
    return instance


def _instantiate(cls: Any, values: dict[str, Any]) -> Any:
    """Makes an instance without the checks of its class."""
    if hasattr(cls, "model_construct"):
        return _model_instance(cls, values)
    if issubclass(cls, tuple):
        return cls(**values)
    return bare_instance(cls, values.items())


# The spec of each class that is a tree through being in a schema, and of each `Box[int]`.
_known_classes: dict[Any, _Class] = {}


def _flatten(instance: Any) -> tuple[list[Any], Any, dict[str, Spec]]:
    generic = getattr(instance, "__orig_class__", None)
    if generic not in _known_classes:
        generic = None
    fields = _known_classes[generic or type(instance)]._fields
    children = [spec._encode(getattr(instance, name)) for name, spec in fields.items()]
    return children, generic, fields


class _Class(Record):
    """A record class. `generic` is the class with its type arguments, if it has been given any."""

    def __init__(
        self, cls: type, generic: Any, fields: dict[str, Spec], aliases: dict[str, str]
    ) -> None:
        self._cls = cls
        self._generic = generic
        self._fields = fields
        super().__init__(fields, self._instance, aliases)

    def _instance(self, items: list[Any]) -> Any:
        return self._marked(_instantiate(self._cls, dict(zip(self._fields, items, strict=True))))

    def _marked(self, instance: Any) -> Any:
        """Lets an instance tell its type arguments, as one that is made by `Box[int](...)` does."""
        if self._generic is not None:
            with contextlib.suppress(AttributeError):
                object.__setattr__(instance, "__orig_class__", self._generic)
        return instance

    def _as_answer(self) -> Record:
        return self

    def _from_children(self, children: list[Any]) -> Any:
        specs = self._fields.values()
        return self._instance(
            [spec._decode(child) for spec, child in zip(specs, children, strict=True)]
        )

    def _convert(self, value: Any, step: Step) -> Any:
        if step is not encode:
            return super()._convert(value, step)
        if self._generic is not None and isinstance(value, self._cls):
            return self._marked(copy.copy(value))
        return value  # The rules of its tree encode its fields.

    def _build(self, json: Any) -> Any:
        values = self._convert_parts(self._parts_of(json) or {}, validate)
        if _needs_init_vars(self._cls):
            return self._instance([values.get(name) for name in self._fields])
        later = {}
        if dataclasses.is_dataclass(self._cls):
            names = [field.name for field in dataclasses.fields(self._cls) if not field.init]
            later = {name: values.pop(name) for name in names if name in values}
        try:
            instance = self._cls(**values)
        except (ValueError, AssertionError) as error:
            raise Rejection([((), str(error) or type(error).__name__)]) from None

        for name in later.keys() - _computed_names(self._cls):
            object.__setattr__(instance, name, later[name])
        return self._marked(instance)

    def _takes(self, value: Any) -> bool:
        return isinstance(value, self._cls) or super()._takes(value)


def _register(cls: type, generic: Any, spec: _Class) -> None:
    """Makes a class a tree, unless it already is one."""
    _known_classes.setdefault(generic or cls, spec)

    def unflatten(generic: Any, children: list[Any]) -> Any:
        return _known_classes[generic or cls]._from_children(children)

    registered_nodes.setdefault(cls, NodeRules(_flatten, unflatten))


def class_spec(cls: type, generic: Any, fields: dict[str, Spec], aliases: dict[str, str]) -> Spec:
    """Returns the spec for a record class with these fields, and makes the class a tree."""
    fields = dict(fields)
    for name, field in fields.items():
        if _mends_input(cls, name):
            fields[name] = unchecked(field)
    for name in _computed_names(cls):
        fields[name] = fields[name]._with_keywords({"x-unsent": True, "x-optional": True})

    spec = _Class(cls, generic, fields, aliases)
    _register(cls, generic, spec)
    spec._schema["x-type"] = _core.type_of(spec.types)
    if getattr(cls, "__pydantic_root_model__", False):
        spec._schema["x-read"] = "root"
    if _needs_init_vars(cls):
        warn_user(f"the __post_init__ of {cls.__name__} does not run, since it needs an InitVar")
        return spec
    if _uses_pydantic(cls):
        spec._judge = judge_for(generic or cls)
    if _checks_itself(cls):
        spec._validators = (cls, *spec._validators)
    elif spec._validators:
        spec._validators = (cls,)  # A user knows the class, and hardly the notes on its fields.
    return unchecked(spec) if _mends_input(cls, None) else spec
