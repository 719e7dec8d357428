"""Turning the engine's values into those that converted code works on."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from .. import _core
from .._ops import control, kinds, narrowing
from .._ops.fields import is_record_class
from .._ops.schema import spec_of
from .._ops.text import format as format_text
from .._primitive import apply
from .._tracer import Tracer, unpack
from .casting import blank, cast
from .copies import is_tree, rebuilt
from .hints import (
    encoded_class,
    hint_for_items,
    hints_for_parts,
    members_of,
    spec_for,
    spec_of_union,
    without_none,
)
from .indexing import length_of
from .state import is_owned, own
from .values import Choice, Encoded, Run


@dataclass(frozen=True)
class _Adoption:
    """What holds for all the parts of a value that is adopted."""

    is_frozen: bool
    #: These give traced bools. Where one is true, the value is a blank that nothing will look at.
    blank_where: tuple[Callable[[], Any], ...] = ()
    #: The unions that it lies in. One that holds itself is taken apart only once.
    unions: tuple[Any, ...] = ()

    def unless(self, is_blank: Callable[[], Any]) -> _Adoption:
        """Returns the adoption of a part that is a blank in some runs."""
        return replace(self, blank_where=(*self.blank_where, is_blank))

    def first_true(self, flags: list[Any], value: Any, hint: Any) -> Any:
        """Returns the place of the first flag that is true. It fails if there is none."""
        *others, last = flags
        last = functools.reduce(operator.or_, [each() for each in self.blank_where], last)
        places = apply("filter", list(range(len(flags))), [*others, last])
        message = format_text("{!r} is no {}", value, getattr(hint, "__name__", str(hint)))
        control.check(length_of(places) > 0, message)
        return apply("item", places, 0)


def _member_of_enum(cls: type[Enum], value: Any, how: _Adoption) -> Choice:
    """A program holds a member of an enum as its value."""
    members = list(cls)

    def index() -> Any:
        return how.first_true([value == member.value for member in members], value, cls)

    return own(Choice(index, members, value))


def _member_of_union(union: Any, value: Any, how: _Adoption) -> Any:
    """A program holds a union as a value of any type, so each member is tried on it."""
    members = members_of(union)
    if union in how.unions:
        return value
    specs = {member: spec_of(member) for member in members}
    # As in an answer, an int stays an int though a float would take it.
    members.sort(key=lambda member: (narrowing.is_open(specs[member]), member is not int))

    inside = replace(how, unions=(*how.unions, union))
    flags = []
    options = []
    for member in members:
        fits, _, held = narrowing.as_member(specs[member], value)
        flags.append(fits)
        options.append(
            _adopt(held, member, inside.unless(functools.partial(operator.invert, fits)))
        )
    choice = Choice(lambda: how.first_true(flags, value, union), options, value)
    choice.union = union
    return own(choice)


def _present_or_none(value: Tracer, hint: Any, how: _Adoption) -> Choice:
    def is_none() -> Any:
        return apply("match", value, None)

    of = _core.type_detail(value)
    present = cast(apply("or_default", value, blank(of)), of)
    return own(Choice(is_none, [_adopt(present, hint, how.unless(is_none)), None], value))


def _adopt_traced(value: Tracer, hint: Any, how: _Adoption) -> Any:
    tag = _core.type_tag(value)
    if tag == _core.TYPE_TREE:
        return _adopt(unpack(value), hint, how)
    if tag == _core.TYPE_OPTIONAL:
        return _present_or_none(value, hint, how)
    union = spec_of_union(hint)
    if union is not None and _core.type_of(union.types) == _core.type_of(value):
        return _member_of_union(hint, value, how)
    cls = encoded_class(hint)
    if cls is not None:
        return own(Encoded(cls, kinds.marked(value, kinds.kind_of(cls)), hint), is_frozen=True)
    # A class inside itself has no type there. A blank would not take one.
    is_record = isinstance(hint, type) and is_record_class(hint)
    if tag == _core.TYPE_ANY and is_record and not how.blank_where:
        return _adopt(cast(value, _core.type_of(spec_of(hint).types)), hint, how)
    if tag == _core.TYPE_LIST:
        return own([Run(value, hint_for_items(hint))], is_frozen=how.is_frozen)
    if isinstance(hint, type) and issubclass(hint, Enum):
        return _member_of_enum(hint, value, how)
    return value


def _adopt(value: Any, hint: Any, how: _Adoption) -> Any:
    hint = without_none(hint)
    if isinstance(value, Tracer):
        return _adopt_traced(value, hint, how)
    if is_owned(value) or not is_tree(value):
        return value
    hints = hints_for_parts(value, hint)
    copy = rebuilt(value, lambda key, part: _adopt(part, hints.get(key), how))
    return copy if isinstance(copy, tuple) else own(copy, is_frozen=how.is_frozen)


def adopt(value: Any, hint: Any = None, *, is_frozen: bool = False) -> Any:
    """Returns a copy of a tree from the engine, in the form that converted code works on."""
    return _adopt(value, hint, _Adoption(is_frozen))


def adopt_as(value: Tracer, hint: Any) -> Any:
    """Does the same for a part of a value of open type, which first gets its hint's type."""
    spec = spec_for(hint)
    if spec is not None:
        value = cast(value, _core.type_of(spec.types))
    return adopt(value, hint, is_frozen=True)


def adopt_leaf(value: Any) -> Any:
    """Does the same for a traced value that was found in an object from outside."""
    return adopt(value, is_frozen=True) if isinstance(value, Tracer) else value
