"""The values of a function that is being converted, beyond Python's own and traced leaves.

Lists, dicts and instances stay the Python objects that they are, so that two names for one of them
see the same changes. What only the run knows about them is kept in a `Run` or a `Choice`.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, ItemsView, Iterable, ValuesView
from enum import Enum
from types import (
    BuiltinMethodType,
    CellType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, NoReturn, get_args

from .. import _core
from .._state.errors import exception_for
from .._tracer import Tracer

SCALAR_CLASSES: dict[int, type] = {
    _core.TYPE_BOOL: bool,
    _core.TYPE_INT: int,
    _core.TYPE_FLOAT: float,
    _core.TYPE_TEXT: str,
}
_WITHOUT_PARTS = (str, int, float, bytes, type(None), type, ModuleType, FunctionType, Enum)


def refuse(message: str) -> NoReturn:
    """Ends the trace, with an error that names the user's line. No converted `try` catches it."""
    line = _core.current_user_line()
    source = "" if line is None else f"{line[0]}:{line[1]}"
    raise exception_for(_core.FAULT_TYPE, message, None, source)


class Marker(Enum):
    """What a variable holds when it has no value."""

    UNBOUND = "it has not been assigned"
    DROPPED = "it will not be read again"


class Symbolic:
    """A value that only converted code can use. Other code must not take it for a plain object."""

    def _refuse(self, *_: object) -> NoReturn:
        refuse("code that is not converted has reached a traced value; pass that as an argument")

    __bool__ = __eq__ = __str__ = __format__ = __iter__ = __reduce_ex__ = _refuse
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"Tracer\u2063({type(self).__name__})"  # The engine refuses a text with this in it.


class EarlierItemsError(BaseException):
    """A loop's step has read the items that earlier steps appended, so it must wait for those."""


class Run(Symbolic):
    """Stands, in a Python list, for all the items of a traced list."""

    def __init__(self, items: Any, hint: Any = None) -> None:
        self._items = items  #: None while it is being found out whether a step reads them.
        self.hint = hint  #: The annotation of an item, if that is known.

    @property
    def items(self) -> Any:
        """The traced list."""
        if self._items is None:
            raise EarlierItemsError(self)
        return self._items


class Choice(Symbolic):
    """One of several values that have no common type, such as a text or None."""

    def __init__(self, index: Callable[[], Any], options: list[Any], whole: Any = None) -> None:
        self.index = index  #: Gives a traced int or bool, which says which option it is.
        self.options = options
        self.whole = whole  #: The one traced value that it was made from, if any.
        self.union: Any = None  #: The annotation, if the options are the members of a union.
        #: The places of the options that the tests so far have left.
        self.possible = tuple(range(len(options)))


class Lazy(Symbolic):
    """An iterator over what may be traced. `each` calls a function on each of its items."""

    def __init__(self, each: Callable[[Callable[[Any], object]], None]) -> None:
        self.each = each


class Caught:
    """The base of what stands for an exception that only the run has."""


class Encoded:
    """A value such as a date or a set, which a program holds as a text, a number or a list.

    That has other operators and another text, so most uses are refused.
    """

    def __init__(self, cls: type, held: Any, hint: Any) -> None:
        self.cls = cls
        self.held = held
        self.hint = hint  #: The class with its type arguments, if it has any.

    @property
    def items(self) -> list[Any]:
        """The items of a set or a tuple."""
        if _core.type_tag(self.held) != _core.TYPE_LIST or self.cls is dict:
            self.refuse()
        return [Run(self.held, next(iter(get_args(self.hint)), None))]

    def refuse(self, *_: object) -> NoReturn:
        """Says that the operation in progress is not converted."""
        refuse(
            f"this is not converted for a traced {self.cls.__name__}; "
            "use it in a sennit.tool, or for a number write float(value)"
        )

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __mod__ = __pow__ = refuse
    __truediv__ = __rtruediv__ = __floordiv__ = __neg__ = __abs__ = __int__ = __round__ = refuse
    __len__ = __iter__ = __and__ = __rand__ = __or__ = __ror__ = refuse


def is_open(value: object) -> bool:
    """Tells whether a value is a list whose length only the run knows."""
    return type(value) is list and any(type(item) is Run for item in value)


def class_of(value: object) -> type:
    """Returns the class that a value has when the function is called plainly."""
    if isinstance(value, Tracer):
        return SCALAR_CLASSES.get(_core.type_tag(value), Tracer)
    return type(value)


def is_instance_with_fields(value: object) -> bool:
    """Tells whether a value is an instance whose state is in its attributes."""
    if isinstance(value, (*_WITHOUT_PARTS, list, tuple, dict, set, Symbolic, _core.Handle)):
        return False
    return hasattr(type(value), "__slots__") or type(value).__dictoffset__ != 0


def fields_of(instance: object) -> dict[str, Any]:
    """Returns an instance's attributes, be they in its dict or in slots."""
    fields = dict(getattr(instance, "__dict__", {}))
    if isinstance(instance, BaseException):
        return {"args": instance.args, **fields}
    for cls in type(instance).__mro__:
        for name, slot in vars(cls).items() if "__slots__" in vars(cls) else ():
            if isinstance(slot, MemberDescriptorType):
                try:
                    fields[name] = slot.__get__(instance)
                except AttributeError:
                    continue
    return fields


def parts_of(value: Any) -> Iterable[Any]:
    """Returns the values that a value holds directly."""
    if isinstance(value, (list, tuple)):
        return value
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, Choice):
        return value.options
    if isinstance(value, (MethodType, BuiltinMethodType)):
        return (value.__self__,)
    if isinstance(value, functools.partial):
        return (value.func, *value.args, *value.keywords.values())
    if isinstance(value, (ValuesView, ItemsView)):
        return value
    if is_instance_with_fields(value):
        return fields_of(value).values()
    return ()


def holds_traced(whole: Any) -> bool:
    """Tells whether a value is or holds anything that only the run knows."""
    seen = {}
    waiting = [whole]
    while waiting:
        value = waiting.pop()
        if isinstance(value, (Tracer, Symbolic)):
            return True
        if not isinstance(value, _WITHOUT_PARTS) and id(value) not in seen:
            seen[id(value)] = value
            waiting += parts_of(value)
    return False


def contents_of(holder: Any) -> Any:
    """Returns a copy of what can change in a variable's cell, a container or an instance."""
    if type(holder) is CellType:
        try:
            return holder.cell_contents
        except ValueError:
            return Marker.UNBOUND
    if type(holder) is Choice:
        return holder.possible
    if type(holder) in (list, dict, set):
        return holder.copy()
    return fields_of(holder)


def set_contents(holder: Any, contents: Any) -> None:
    """Puts back what `contents_of` has given."""
    if type(holder) is CellType:
        holder.cell_contents = contents
        if contents is Marker.UNBOUND:
            del holder.cell_contents
    elif type(holder) is Choice:
        holder.possible = contents
    elif type(holder) is list:
        holder[:] = contents
    elif type(holder) in (dict, set):
        holder.clear()
        holder.update(contents)
    else:
        for name in fields_of(holder).keys() - contents.keys():
            object.__delattr__(holder, name)
        for name, value in contents.items():
            object.__setattr__(holder, name, value)
