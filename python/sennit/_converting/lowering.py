"""Between the values of converted code and those of the engine."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from .. import _core
from .._ops import control, kinds, narrowing
from .._ops.fields import is_record_class
from .._ops.schema import spec_of
from .._ops.text import format as format_text
from .._primitive import apply, bind, built_in
from .._state.errors import Error
from .._state.trees import as_node, map_leaves
from .._state.types import Type, new_type
from .._tracer import Tracer, unpack, unpack_p
from .hints import (
    admits_none,
    encoded_class,
    hint_for_items,
    hints_for_parts,
    hints_of,
    members_of,
    spec_for,
    spec_of_union,
    union_in,
    without_none,
)
from .state import is_owned, own
from .values import (
    Caught,
    Choice,
    Encoded,
    Lazy,
    Run,
    fields_of,
    holds_traced,
    is_instance_with_fields,
    is_open,
    parts_of,
    refuse,
    set_contents,
)

# ---- Types ----


def _with_ints_apart(of: Type) -> Type:
    """Returns a type in which bytes stands for int, so that it does not agree with float."""
    tag = _core.type_tag(of)
    if tag == _core.TYPE_INT:
        return new_type(_core.TYPE_BYTES)
    if tag in (_core.TYPE_LIST, _core.TYPE_OPTIONAL):
        return new_type(tag, _with_ints_apart(_core.type_detail(of)))
    if tag == _core.TYPE_TREE and _core.leaves(_core.type_detail(of)):
        tree_type: Type = _core.type_of(map_leaves(_with_ints_apart, _core.type_detail(of)))
        return tree_type
    return of


def common_type(values: Sequence[Any], *, widens_ints: bool = False) -> Type:
    """Returns a type that all the values have, or refuses. An int prints unlike an equal float."""
    types: list[Type] = list(dict.fromkeys(_core.type_of(value) for value in values))
    try:
        if not widens_ints:
            functools.reduce(_core.unify, map(_with_ints_apart, types))
        return functools.reduce(_core.unify, types)
    except Error:
        names = " and ".join(map(repr, types))
    refuse(
        f"a result, or an item of a list of traced length, must have one type, but here are {names}"
        "; make them alike, as with 0.0 for 0, or None for a field that is missing"
    )


def cast(value: Any, wanted: Type) -> Any:
    """Returns a value as one leaf of a type that it fits."""
    is_leaf = isinstance(value, Tracer) or _core.type_tag(value) != _core.TYPE_TREE
    if is_leaf and _core.type_of(value) == wanted:
        return value
    return bind(unpack_p, value, {"types": wanted})


def without_kind(value: Tracer) -> Any:
    """Returns another handle of a traced value, which stands for no more than its type."""
    (handle,) = _core.leaves(value)
    return handle


def blank(of: Type) -> Any:
    """Returns a value of some type, for a result that will not be looked at."""
    zero = _core.zero_of(of)
    try:
        return _core.materialize(zero)
    except (Error, TypeError):
        return zero


def pick(index: Any, table: Sequence[Any]) -> Any:
    """Returns `table[index]`, for a traced int or bool, and ints or bools in the table."""
    if len(set(table)) == 1:
        return table[0]
    if _core.type_tag(index) != _core.TYPE_BOOL:
        is_identity = type(table[0]) is int and list(table) == list(range(len(table)))
        return index if is_identity else apply("item", list(table), index)
    if type(table[0]) is bool:
        return index if table[1] else apply("not", index)
    return apply("select", index, table[1], table[0])


def codes_for(count: int) -> Sequence[Any]:
    """Returns what an index is for each of so many options."""
    return (False, True) if count <= 2 else range(count)


# ---- From the engine ----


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


def _is_tree(value: Any) -> bool:
    if isinstance(value, (list, tuple, dict)):
        return True
    if not is_instance_with_fields(value) or not holds_traced(value):
        return False
    return hasattr(value, "__dataclass_fields__") or as_node(value) is not None


def _adopt(value: Any, hint: Any, how: _Adoption) -> Any:
    hint = without_none(hint)
    if isinstance(value, Tracer):
        return _adopt_traced(value, hint, how)
    if is_owned(value) or not _is_tree(value):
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


# ---- To the engine ----


def _type_of_union(union: Any) -> Type | None:
    spec = spec_of_union(union)
    return None if spec is None else _core.type_of(spec.types)


def _one_of(choice: Choice, options: list[Any], wanted: Type) -> Any:
    """Returns the one that the run has, given each possible option in lowered form."""
    places = [max(0, sum(j <= i for j in choice.possible) - 1) for i in range(len(choice.options))]
    index = pick(choice.index(), places)
    return apply("item", [cast(option, wanted) for option in options], index)


def _lower_as_union(choice: Choice, of: Type, may_be_none: bool) -> Any:
    wanted = new_type(_core.TYPE_OPTIONAL, of) if may_be_none else of
    options = [choice.options[i] for i in choice.possible]
    lowered = [
        _lower_as_union(each, of, may_be_none) if type(each) is Choice else lower(each)
        for each in options
    ]
    return _one_of(choice, lowered, wanted)


def _lower_choice(choice: Choice, widens_ints: bool) -> Any:
    if len(choice.possible) == 1:
        return lower(choice.options[choice.possible[0]], widens_ints=widens_ints)
    possible = [choice.options[i] for i in choice.possible]
    is_unchanged = all(isinstance(each, Encoded) or not is_owned(each) for each in possible)
    if choice.whole is not None and is_unchanged:
        return choice.whole

    union_type = _type_of_union(union_in(choice))
    if union_type is not None:
        return _lower_as_union(choice, union_type, any(each is None for each in possible))

    options = [lower(option, widens_ints=widens_ints) for option in possible]
    return _one_of(choice, options, common_type(options, widens_ints=widens_ints))


def _lower_instance(instance: Any, lower_part: Callable[[Any], Any]) -> Any:
    """A field that is a union has one type, whichever members the tests so far have left."""
    hints = hints_of(type(instance))

    def lower_field(name: str, part: Any) -> Any:
        union_type = _type_of_union(hints.get(name)) if type(part) is Choice else None
        if union_type is None:
            return lower_part(part)
        return _lower_as_union(part, union_type, admits_none(hints[name]))

    return rebuilt(instance, lower_field)


def _traced_constant(value: Any) -> Any:
    """The engine takes a dataclass apart only if it holds a traced value."""
    if type(value) not in (bool, int, float, str):
        return value
    return bind(unpack_p, value, {"types": _core.type_of(value)})


def lower_list(items: list[Any], *, widens_ints: bool = False) -> list[Any]:
    """Returns the pieces of a list: its traced lists, and Python lists of the items between."""
    pieces: list[Any] = []
    for is_run, group in itertools.groupby(items, lambda item: type(item) is Run):
        if is_run:
            pieces += [run.items for run in group]
        else:
            pieces.append([lower(item, widens_ints=widens_ints) for item in group])
    return pieces


def list_type(pieces: list[Any], *, widens_ints: bool = False) -> Type:
    """Returns the type of a traced list that has the items of all the pieces."""
    examples: list[Any] = []
    for piece in pieces:
        examples += piece if type(piece) is list else [_core.type_detail(piece)]
    return new_type(_core.TYPE_LIST, common_type(examples, widens_ints=widens_ints))


def join_pieces(pieces: list[Any], wanted: Type) -> Any:
    """Returns one traced list with the items of all the pieces."""
    lists = [cast(piece, wanted) for piece in pieces or [[]]]
    return functools.reduce(lambda head, tail: apply("extend", head, tail), lists)


def as_traced_list(items: list[Any], *, widens_ints: bool = False) -> Any:
    """Returns a list that is not empty as one traced value."""
    pieces = lower_list(items, widens_ints=widens_ints)
    return join_pieces(pieces, list_type(pieces, widens_ints=widens_ints))


def lower(value: Any, *, widens_ints: bool = False, keeps_members: bool = False) -> Any:
    """Returns a value as a tree that the engine takes.

    With `widens_ints`, what is an int on one path and a float on another becomes a float.
    """
    if isinstance(value, Choice):
        return _lower_choice(value, widens_ints)
    if isinstance(value, Lazy):
        refuse("an iterator cannot leave converted code; write list(...) around it")
    if isinstance(value, Encoded):
        return value.held
    if isinstance(value, Caught):
        refuse("an exception cannot leave converted code, or be an item; keep str(error)")
    if isinstance(value, Enum) and not keeps_members:
        return value.value
    if is_open(value):
        return as_traced_list(value, widens_ints=widens_ints)
    if isinstance(value, Tracer) or not parts_of(value) or callable(value):
        return value
    if isinstance(value, (list, tuple, dict)):
        if keeps_members and not holds_traced(value):
            return value
    elif not holds_traced(value):
        is_item = hasattr(value, "__dataclass_fields__") and not keeps_members
        return rebuilt(value, lambda _, part: _traced_constant(lower(part))) if is_item else value
    elif not _is_tree(value):
        refuse(
            f"a program cannot hold a {type(value).__name__} that has traced values in it; "
            "use a list, a dict, a dataclass or a Pydantic model"
        )
    lower_part = functools.partial(lower, widens_ints=widens_ints, keeps_members=keeps_members)
    if isinstance(value, (list, tuple, dict)):
        return rebuilt(value, lambda _, part: lower_part(part))
    return _lower_instance(value, lower_part)


def length_of(items: Any) -> Any:
    """Returns the length of a traced text or list."""
    return bind(built_in("length"), items, {})


def sorted_places(keys: Any, reverse: Any) -> Any:
    """Returns the places of a lowered list's items, in the order that `sorted` puts those in."""
    if not holds_traced((keys, reverse)):
        return sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)
    places = bind(built_in("range"), length_of(keys), {})
    return apply("sort", places, keys, reverse if isinstance(reverse, Tracer) else bool(reverse))
