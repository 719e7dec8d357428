"""The names of columns, and those that a program reads and writes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from .. import _core
from .._program import IR
from .._progress import say_notice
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


def fields_of(engine_type: Any) -> dict[Any, Any] | None:
    """Returns a tree of types for each field of a record, or None for any other type."""
    types = expand_tree_type(engine_type) if isinstance(engine_type, Type) else engine_type
    if isinstance(types, dict):
        return types
    if as_node(types) is not None:
        return children_by_key(types)
    return None


def tag_of(types: Any) -> int:
    """Returns the TYPE_ of the values that a type, or a tree of types, has besides None."""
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
        for ir in programs:
            for name, argument in zip(_core.ir_names(ir), _core.ir_inputs(ir), strict=True):
                self._add_argument((inputs or {}).get(name, name), _core.type_of(argument))

    def _add_argument(self, column: str, engine_type: Any) -> None:
        # A record may take its fields from columns of their own.
        for name, types in {column: engine_type, **(fields_of(engine_type) or {})}.items():
            self._tags[_loose_form(str(name))] = tag_of(types)

    def tag_for(self, column: str) -> int | None:
        """Returns the TYPE_ that is wanted of a column, or None if nothing reads it."""
        return self._tags.get(_loose_form(column))

    def count_among(self, names: Iterable[object]) -> int:
        """Returns how many of the columns are among some names."""
        return len(self._tags.keys() & {_loose_form(str(name)) for name in names})
