"""The specs that hold other specs: lists, optionals, unions, dicts, and objects with set fields."""

from __future__ import annotations

import contextlib
import copy
import functools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import GenericAlias
from typing import Any, NotRequired, TypedDict

from .. import _core
from .._state.types import new_type
from .._tracer import Tracer
from .kinds import TracedUnion, kind_of, marked
from .partial_dicts import kind_for_fields
from .specs import Spec

#: What is done to each part of a value: it takes the part's spec and the part.
Step = Callable[[Spec, Any], Any]


def decode(spec: Spec, held: Any) -> Any:
    return spec._decode(held)


def encode(spec: Spec, value: Any) -> Any:
    return spec._encode(value)


def validate(spec: Spec, json: Any) -> Any:
    return spec._validate(json)


def validators_in(specs: Iterable[Spec]) -> tuple[Any, ...]:
    """Lists the validators of all these specs."""
    return tuple(validator for spec in specs for validator in spec._validators)


class Rejection(ValueError):
    """Validators have refused an answer. Each fault is the path to a part, and what is wrong."""

    def __init__(self, faults: list[tuple[tuple[Any, ...], str]]) -> None:
        super().__init__(faults)
        self.faults = faults

    def __str__(self) -> str:
        lines = []
        for path, message in self.faults:
            place = ".".join(str(step) for step in path)
            lines.append(f"{place}: {message}" if place else message)
        return "; ".join(lines)


@contextlib.contextmanager
def _inside(key: Any) -> Iterator[None]:
    """Adds a step to the paths of a rejection."""
    try:
        yield
    except Rejection as rejection:
        faults = [((key, *path), message) for path, message in rejection.faults]
        raise Rejection(faults) from None


def convert_part(step: Step, spec: Spec, part: Any, key: Any) -> Any:
    """Applies a step to the part of a value that is under `key`."""
    if step is not validate:
        return step(spec, part)
    with _inside(key):
        return step(spec, part)


class Container(Spec):
    """A spec whose values are converted part by part."""

    def _convert(self, value: Any, step: Step) -> Any:
        """Returns the value with the step applied to its parts, or as it is if it has none."""
        raise NotImplementedError

    def _decode(self, held: Any) -> Any:
        return self._convert(held, decode)

    def _encode(self, value: Any) -> Any:
        return self._convert(value, encode)

    def _build(self, json: Any) -> Any:
        return self._convert(json, validate)


class ListOf(Container):
    """A list, or another collection of any length, which is held as a list."""

    def __init__(self, item: Spec, cls: type = list) -> None:
        json = {"type": "array", "items": item._schema}
        if cls in (set, frozenset):
            json["x-read"] = "set"
        super().__init__(json, new_type(_core.TYPE_LIST, _core.type_of(item.types)), item.plain)
        self._item = item
        self._cls = cls
        self._validators = item._validators
        self._needs_decoding = cls is not list or item._needs_decoding

    def _convert(self, value: Any, step: Step) -> Any:
        if not isinstance(value, (list, tuple, set, frozenset, deque)):
            return marked(value, kind_of(self._cls)) if step is decode else value
        if step is decode and self._cls is not list and self._is_batch(value):
            return value
        items = [convert_part(step, self._item, item, i) for i, item in enumerate(value)]
        if step is encode:
            # The order of a set differs between processes, and would change the requests.
            return _in_order(items) if isinstance(value, (set, frozenset)) else items
        return items if _core.is_traced(items) else self._cls(items)

    def _is_batch(self, held: Any) -> bool:
        """In a batch of instances, a field is a list with one value for each row."""
        return any(type(item) is list and not self._item._takes(item) for item in held)

    def _as_answer(self) -> Spec:
        if self._cls not in (list, tuple):
            return self
        answer = ListOf(self._item._as_answer())
        answer._hint = GenericAlias(list, (answer._item,))
        return answer

    def _takes(self, value: Any) -> bool:
        return isinstance(value, list) and all(self._item._takes(item) for item in value)


def _in_order(items: list[Any]) -> list[Any]:
    try:
        return sorted(items)
    except TypeError:
        return sorted(items, key=repr)


class OptionalOf(Container):
    """None, or else a value of another spec."""

    def __init__(self, present: Spec) -> None:
        json = {"anyOf": [present._schema, {"type": "null"}]}
        optional_type = new_type(_core.TYPE_OPTIONAL, _core.type_of(present.types))
        super().__init__(json, optional_type, present.plain)
        self._present = present
        self._validators = present._validators
        self._needs_decoding = present._needs_decoding

    def _convert(self, value: Any, step: Step) -> Any:
        return None if value is None else step(self._present, value)

    def _as_answer(self) -> Spec:
        answer = OptionalOf(self._present._as_answer())
        answer._hint = answer._present
        return answer

    def _takes(self, value: Any) -> bool:
        return value is None or self._present._takes(value)


def _with_required_tags(schema: dict[str, Any]) -> dict[str, Any]:
    """A field with one possible value tells a union's members apart, so it cannot be left out."""
    if "properties" not in schema:
        return schema
    properties = {}
    for key, part in schema["properties"].items():
        is_tag = len(part.get("enum", ())) == 1
        properties[key] = {k: v for k, v in part.items() if k != "x-default"} if is_tag else part
    return schema | {"properties": properties}


class _Union(Spec):
    """A value of the first of several specs that takes it."""

    def __init__(self, members: list[Spec]) -> None:
        # Every int is a number too, and is to stay an int.
        self._members = sorted(members, key=lambda member: member._schema.get("type") != "integer")
        alternatives = [_with_required_tags(member._schema) for member in self._members]
        types = {_core.type_of(member.types) for member in members}
        shared = members[0].types if len(types) == 1 else new_type(_core.TYPE_ANY)
        super().__init__({"anyOf": alternatives, "x-open": True}, shared, plain=False)
        self._validators = validators_in(members)
        self._needs_decoding = True

    def _decode(self, held: Any) -> Any:
        if isinstance(held, Tracer):
            return marked(held, TracedUnion)
        for member in self._members:
            if member._takes(held):
                return member._decode(held)
        return held

    def _encode(self, value: Any) -> Any:
        for member in self._members:
            value = member._encode(value)
        return value

    def _build(self, json: Any) -> Any:
        likely = [member for member in self._members if member._takes(json)]
        faults = []
        for member in likely or [member for member in self._members if member._judge]:
            try:
                return member._validate(json)
            except Rejection as rejection:
                faults += rejection.faults
        raise Rejection(faults or [((), "it is of none of the types that it may have")])

    def _takes(self, value: Any) -> bool:
        return any(member._takes(value) for member in self._members)


def union_of(members: list[Spec]) -> Spec:
    """Returns the spec for a value of any of these."""
    return members[0] if len(members) == 1 else _Union(members)


class DictOf(Container):
    """A dict with any keys of one spec, and values of another."""

    def __init__(self, key: Spec, item: Spec) -> None:
        json = {"type": "object", "additionalProperties": item._schema, "x-open": True}
        if key._schema == {"type": "integer"}:
            json |= {"propertyNames": {"pattern": r"^(0|-?[1-9]\d{0,17})$"}, "x-read": "int keys"}
        elif key._schema.get("type", "string") != "string" or "anyOf" in key._schema:
            raise TypeError("the keys of a dict in a schema must be texts, or ints without bounds")
        elif key.json not in ({}, {"type": "string"}):
            json["propertyNames"] = key.json
        super().__init__(json, new_type(_core.TYPE_ANY), plain=False)
        self._key = key
        self._item = item
        self._validators = validators_in([key, item])
        self._needs_decoding = True

    def _convert(self, value: Any, step: Step) -> Any:
        if not isinstance(value, Mapping):
            return value
        converted = {}
        for key, item in value.items():
            converted_key = convert_part(step, self._key, self._read_key(key), key)
            converted[converted_key] = convert_part(step, self._item, item, key)
        return converted

    def _read_key(self, key: Any) -> Any:
        """A journal has a tool's result as JSON, whose keys are texts."""
        is_int_in_text = self._schema.get("x-read") == "int keys" and isinstance(key, str)
        return int(key) if is_int_in_text else key

    def _takes(self, value: Any) -> bool:
        return isinstance(value, dict) and all(self._item._takes(item) for item in value.values())


class Record(Container):
    """A JSON object with these fields, all required, which a program gets as some container.

    `build` makes that container from a list of its items. `aliases` has the key in the JSON for
    each field that is not there under its name.
    """

    def __init__(
        self,
        fields: dict[Any, Spec],
        build: Callable[[list[Any]], Any],
        aliases: dict[str, str] | None = None,
    ) -> None:
        self._fields = fields
        self._aliases = aliases or {}
        self._build_container = build
        self._validators = validators_in(fields.values())
        self._needs_decoding = any(spec._needs_decoding for spec in fields.values())

        properties = {}
        for name, spec in fields.items():
            if name in self._aliases:
                properties[self._aliases[name]] = spec._schema | {"x-field": name}
            else:
                properties[str(name)] = spec._schema
        json = {
            "type": "object",
            "properties": properties,
            "required": list(properties),
            "additionalProperties": False,
        }
        types = build([spec.types for spec in fields.values()])
        is_plain_dict = type(types) is dict and all(type(name) is str for name in fields)
        has_plain_fields = not aliases and all(spec.plain for spec in fields.values())
        super().__init__(json, types, is_plain_dict and has_plain_fields)

    def _as_answer(self) -> Record:
        answer = copy.copy(self)
        answer._fields = {name: spec._as_answer() for name, spec in self._fields.items()}
        answer._hint = answer._fields
        return answer

    def _parts_of(self, value: Any) -> dict[Any, Any] | None:
        """Returns the fields that a dict or a sequence has, by name, or else None."""
        if type(value) in (tuple, list) and len(value) == len(self._fields):
            is_sequence = type(self.types) in (tuple, list)
            return dict(zip(self._fields, value, strict=True)) if is_sequence else None
        if type(value) is not dict:
            return None

        names = {str(name): name for name in self._fields}
        names |= {alias: name for name, alias in self._aliases.items()}
        if not all(str(key) in names for key in value):
            return None
        return {names[str(key)]: part for key, part in value.items()}

    def _convert_parts(self, parts: dict[Any, Any], step: Step) -> dict[Any, Any]:
        return {
            name: convert_part(step, self._fields[name], part, self._aliases.get(name, name))
            for name, part in parts.items()
        }

    def _convert(self, value: Any, step: Step) -> Any:
        parts = self._parts_of(value)
        if parts is None or (step is not validate and len(parts) < len(self._fields)):
            return value
        converted = self._convert_parts(parts, step)
        return self._build_container([converted.get(name) for name in self._fields])

    def _takes(self, value: Any) -> bool:
        parts = self._parts_of(value)
        if parts is None:
            return False
        for name, spec in self._fields.items():
            may_be_missing = not spec._schema.keys().isdisjoint(("x-default", "x-optional"))
            if not (spec._takes(parts[name]) if name in parts else may_be_missing):
                return False
        return True


def _dict_of(keys: list[Any], items: list[Any]) -> dict[Any, Any]:
    return dict(zip(keys, items, strict=True))


def dict_record(fields: dict[Any, Spec], aliases: dict[str, str] | None = None) -> Record:
    """Returns the spec of a dict with these fields."""
    return Record(fields, functools.partial(_dict_of, list(fields)), aliases)


class PartialDict(Record):
    """A dict that may lack some of its fields, and so has no type of a tree."""

    def __init__(self, fields: dict[str, Spec], required: list[str]) -> None:
        super().__init__(fields, list)
        self._schema |= {"required": required, "x-open": True}
        self._needs_decoding = True
        self.types = new_type(_core.TYPE_ANY)

    def _as_answer(self) -> Record:
        answer = super()._as_answer()
        make_class: Any = TypedDict
        may_lack: Any = NotRequired
        keys = {name: may_lack[spec] for name, spec in answer._fields.items()}
        answer._hint = make_class("Answer", keys)
        return answer

    def _decode(self, held: Any) -> Any:
        if isinstance(held, Tracer) and _core.type_tag(held) == _core.TYPE_ANY:
            return marked(held, kind_for_fields(self._fields))
        return super()._decode(held)

    def _convert(self, value: Any, step: Step) -> Any:
        parts = self._parts_of(value)
        return value if parts is None else self._convert_parts(parts, step)

    def _takes(self, value: Any) -> bool:
        parts = self._parts_of(value)
        if parts is None or not parts.keys() >= set(self._schema["required"]):
            return False
        return all(self._fields[name]._takes(part) for name, part in parts.items())


class Reference(Container):
    """A type inside itself. Its `target` is set once the type's own spec has been made."""

    def __init__(self, name: str) -> None:
        json = {"$ref": f"#/$defs/{name}", "x-open": True}
        super().__init__(json, new_type(_core.TYPE_ANY), plain=False)
        self.target: list[Spec] = []  # A list, since copies of this spec must see it too.

    def _convert(self, value: Any, step: Step) -> Any:
        return step(self.target[0], value) if self.target else value

    def _takes(self, value: Any) -> bool:
        return bool(self.target) and self.target[0]._takes(value)
