"""The names of columns, and those that a program reads and writes."""

from __future__ import annotations

import re
import typing
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Any

from .. import _core
from .._program import IR
from .._progress import say_notice
from .._state.errors import exception_for
from .._state.trees import as_node, children_by_key
from .._state.types import Type, expand_tree_type

_INSIGNIFICANT = re.compile(r"[ \t\r\n\xa0_-]")


def _loose_form(name: str) -> bytes:
    """Returns what counts of a name when the engine looks for a column."""
    return _INSIGNIFICANT.sub("", name).encode(errors="replace").lower()


def unused_name(name: str, used: set[str]) -> str:
    """Returns the first of `name`, `name_2` and so on that is not in `used`, and adds it there."""
    candidate = name
    suffix = 1
    while candidate in used:
        suffix += 1
        candidate = f"{name}_{suffix}"
    used.add(candidate)
    return candidate


def distinct_names(header: Iterable[object], place: str) -> list[str]:
    """Returns a name for each cell of a header. A name that comes again gets a suffix."""
    used: set[str] = set()
    names = []
    for given in map(str, header):
        name = unused_name(given, used)
        if given and name != given:
            say_notice(f"{place} has two columns called {given}; the later one reads as {name}")
        names.append(name)
    return names


@dataclass(frozen=True)
class InstanceType:
    """A field that the engine holds as a text or a number, and Python as a date or the like."""

    cls: type
    held: Any


def _class_in(hint: Any) -> Any:
    """Returns the hint without its `| None`."""
    if typing.get_origin(hint) not in (typing.Union, UnionType):
        return hint
    members = [member for member in typing.get_args(hint) if member is not NoneType]
    return members[0] if len(members) == 1 else hint


def _fields_of_instance(instance: Any) -> dict[Any, Any]:
    fields = children_by_key(instance)
    try:
        hints = typing.get_type_hints(type(instance))
    except (NameError, TypeError):
        # The annotations of a local class may name what cannot be found from here.
        return fields
    for name, held in fields.items():
        cls = _class_in(hints.get(name))
        is_scalar = tag_of(held) in (_core.TYPE_TEXT, _core.TYPE_INT, _core.TYPE_FLOAT)
        if is_scalar and isinstance(cls, type) and cls not in (str, int, float, Any):
            fields[name] = InstanceType(cls, held)
    return fields


def fields_of(engine_type: Any) -> dict[Any, Any] | None:
    """Returns a tree of types for each field of a record, or None for any other type."""
    types = expand_tree_type(engine_type) if isinstance(engine_type, Type) else engine_type
    if isinstance(types, dict):
        return types
    if as_node(types) is not None:
        return _fields_of_instance(types)
    return None


def tag_of(types: Any) -> int:
    """Returns the TYPE_ of the values that a type, or a tree of types, has besides None."""
    if isinstance(types, InstanceType):
        return tag_of(types.held)
    if not isinstance(types, _core.Handle):
        return _core.TYPE_TREE
    tag = _core.type_tag(types)
    if tag == _core.TYPE_OPTIONAL:
        return tag_of(_core.type_detail(types))
    return tag


class WantedColumns:
    """The columns that programs may read, and `others`, such as those of labels."""

    def __init__(
        self, programs: Iterable[IR], inputs: Mapping[str, str] | None, others: Iterable[str]
    ) -> None:
        self._tags = {_loose_form(name): _core.TYPE_ANY for name in others}
        #: By its column, the type of each argument that is not static.
        self._arguments: dict[str, Any] = {}
        for ir in programs:
            for name, argument in zip(_core.ir_names(ir), _core.ir_inputs(ir), strict=True):
                column = (inputs or {}).get(name, name)
                self._add_argument(column, _core.type_of(argument))
                if any(isinstance(leaf, _core.Handle) for leaf in _core.leaves(argument)):
                    self._arguments[column] = _core.type_of(argument)

    def _add_argument(self, column: str, engine_type: Any) -> None:
        # A record may take its fields from columns of their own.
        for name, types in {column: engine_type, **(fields_of(engine_type) or {})}.items():
            self._tags[_loose_form(str(name))] = tag_of(types)

    def tag_for(self, column: str) -> int | None:
        """Returns the TYPE_ that is wanted of a column, or None if nothing reads it."""
        return self._tags.get(_loose_form(column))

    def check_header(self, names: list[str]) -> None:
        """Raises `KeyError` for a missing column. The engine can tell that only from a row."""
        present = set(map(_loose_form, names))

        def is_served(column: object, types: Any) -> bool:
            held = types.held if isinstance(types, InstanceType) else types
            is_optional = _core.type_tag(held) == _core.TYPE_OPTIONAL
            return is_optional or _loose_form(str(column)) in present

        for column, engine_type in self._arguments.items():
            fields = fields_of(engine_type)
            has_fields = fields is not None and all(map(is_served, fields, fields.values()))
            if not has_fields and not is_served(column, engine_type):
                known = ", ".join(f'"{name}"' for name in names) or "none"
                message = f'the data has no column "{column}"; its columns are {known}'
                raise exception_for(_core.FAULT_KEY, message)

    def count_among(self, names: Iterable[object]) -> int:
        """Returns how many of the columns are among some names."""
        return len(self._tags.keys() & {_loose_form(str(name)) for name in names})
