"""Calls of code that is not converted: sennit's own functions, and other libraries'."""

from __future__ import annotations

import functools
import random
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any

from .._ops.tool import Tool
from .._program.ir import is_member, param
from .._program.readers import noted_hints
from .._state.errors import Error
from . import adopting, copies, loops, lowering, paths
from .failures import fallible, plainly
from .hints import hints_of
from .objects import is_converted, unwrapped
from .state import IN_REGION, current, is_owned, own
from .values import Choice, contents_of, holds_traced, is_open, refuse

# What these do depends only on their arguments, and changes nothing. So it may as well happen once,
# while tracing.
_PURE_MODULES = frozenset((
    "base64", "builtins", "collections", "dataclasses", "decimal", "difflib", "enum", "fractions",
    "functools", "hashlib", "html", "itertools", "json", "math", "operator", "pydantic", "re",
    "statistics", "string", "textwrap", "types", "typing", "unicodedata",
))  # fmt: skip
_IMPURE_FUNCTIONS = frozenset((
    "breakpoint", "delattr", "dump", "exit", "input", "load", "next", "open", "print", "quit",
    "delitem", "iadd", "iconcat", "imul", "ior", "setitem", "__delattr__", "__delitem__",
    "__init__", "__setattr__", "__setitem__",
))  # fmt: skip
_VALUE_CLASSES = (
    str, bytes, int, float, tuple, frozenset, range, Enum, Decimal, date, time, timedelta,
    re.Pattern, re.Match,
)  # fmt: skip

_UNREPEATABLE = ("time.time", "time.time_ns", "uuid.uuid1", "uuid.uuid4", "builtins.input")

# What a program has in place of some functions that are not converted.
_REPLACEMENTS = {
    "collections.Counter": "sennit.most_common or list.count",
    "json.loads": "sennit.parse",
    "pydantic.model_dump_json": "sennit.to_json",
    "pydantic.model_validate_json": "sennit.parse",
    "re.search": "sennit.extract",
}

# These take a function that the run calls on plain values.
_HOST_DECORATORS = frozenset(("tool", "Tool", "custom", "program", "trace"))


def _package_of(function: Any) -> str:
    owner = getattr(function, "__self__", None)
    named: object = function
    if isinstance(function, BuiltinMethodType):
        if owner is not None and not isinstance(owner, ModuleType):
            named = owner if isinstance(owner, type) else type(owner)
    elif not isinstance(function, (type, FunctionType, MethodType)):
        named = type(function)
    return str(getattr(named, "__module__", "builtins")).partition(".")[0].lstrip("_")


def is_sennits(function: Any) -> bool:
    """Tells whether a callable belongs to this package, as a tool or a program's `call` does."""
    if isinstance(function, FunctionType):
        return str(function.__globals__.get("__name__")).partition(".")[0] == "sennit"
    if isinstance(function, MethodType):
        return is_sennits(function.__func__)
    return _package_of(function) == "sennit"


def _is_pure(function: Any) -> bool:
    owner = getattr(function, "__self__", None)
    if owner is not None and not isinstance(owner, (ModuleType, type)):
        if isinstance(owner, Mapping):
            return function.__name__ in ("get", "items", "keys", "values")
        is_path = isinstance(owner, PurePath) and hasattr(PurePath, function.__name__)
        return isinstance(owner, _VALUE_CLASSES) or is_path or _package_of(function) == "pydantic"
    if isinstance(function, type) and issubclass(function, (*_VALUE_CLASSES, PurePath)):
        return True
    name = getattr(function, "__name__", "")
    return _package_of(function) in _PURE_MODULES and name not in _IMPURE_FUNCTIONS


def _differs_each_time(function: Any) -> bool:
    """A generator of random numbers that the user has made is taken to be seeded."""
    owner = getattr(function, "__self__", None)
    name = getattr(function, "__name__", "")
    if isinstance(owner, random.Random):
        return owner is getattr(random.random, "__self__", None) and name != "seed"
    if isinstance(owner, type) and issubclass(owner, date):
        return name in ("now", "today", "utcnow")
    return f"{_package_of(function)}.{name}" in _UNREPEATABLE or _package_of(function) == "secrets"


def name_of(function: Any) -> str:
    """Returns what a message calls a callable."""
    return f"`{getattr(function, '__name__', type(function).__name__)}`"


def _is_users(value: Any) -> bool:
    if isinstance(value, functools.partial):
        return _is_users(value.func)
    return is_converted(value.__func__ if isinstance(value, MethodType) else value)


def _closes_over_traced(function: Any) -> bool:
    cells = getattr(function, "__closure__", None) or ()
    return holds_traced([contents_of(cell) for cell in cells]) or holds_traced(function)


def _with_callbacks(value: Any, convert: Callable[[Any], Any]) -> Any:
    """Returns an argument in which each of the user's functions is converted when it is called."""
    if _is_users(value):
        return convert(value)
    parts = value.values() if type(value) is dict else value
    if type(value) in (list, tuple, dict) and not is_open(value) and any(map(_is_users, parts)):
        return copies.rebuilt(value, lambda _, part: _with_callbacks(part, convert))
    return value


def _is_one_value(choice: Choice) -> bool:
    are_members = all(isinstance(option, Enum) for option in choice.options)
    return are_members or choice.whole is not None


def _lowered(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any]:
    positional = [lowering.lower(arg, keeps_members=True) for arg in args]
    named = {name: lowering.lower(arg, keeps_members=True) for name, arg in kwargs.items()}
    return positional, named


def _hint_for_result(function: Any, result: Any) -> Any:
    """Called plainly, these give what an annotation says, such as the member of an enum."""
    if isinstance(function, Tool):
        return hints_of(function.__dict__.get("__wrapped__")).get("return")
    return noted_hints(result)


def _declare_member(name: str, default: Enum, *, choices: Any = None, **more: Any) -> Any:
    """`sennit.param` for a member of an enum, which converted code holds as its value."""
    members = type(default) if choices is None else choices
    held = [member.value if isinstance(member, Enum) else member for member in members]
    return adopting.adopt(param(name, default.value, choices=held, **more), type(default))


def call_sennit(
    function: Any, args: tuple[Any, ...], kwargs: dict[str, Any], convert: Callable[[Any], Any]
) -> Any:
    """Calls a function of this package. `convert` makes a converted function of the user's."""
    if isinstance(function, (FunctionType, type)) and function.__name__ in _HOST_DECORATORS:
        if function.__name__ != "program" and any(map(_closes_over_traced, args)):
            refuse(f"{name_of(function)} cannot close over a traced value; pass it as an argument")
        return function(*args, **kwargs)
    if function is param and any(map(is_member, (*args[1:], kwargs.get("default")))):
        return _declare_member(*args, **kwargs)
    inside = getattr(function, "__wrapped__", None)
    if isinstance(function, FunctionType) and _is_users(inside) and unwrapped(inside) is inside:
        refuse(f"{name_of(function)} has a decorator; put sennit.program below that decorator")
    args = loops.without_generators(args)
    args = tuple(_with_callbacks(arg, convert) for arg in args)
    kwargs = {
        name: arg if name == "tools" else _with_callbacks(arg, convert)
        for name, arg in kwargs.items()
    }

    def record() -> Any:
        positional, named = _lowered(args, kwargs)
        result = fallible(lambda: function(*positional, **named), adopts=False)
        if not holds_traced(result):
            return result
        return adopting.adopt(result, _hint_for_result(function, result))

    return paths.split_inside(record, (args, kwargs), _is_one_value)


def _call_on_traced(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """A library may be written on sennit, and then it gives traced values for traced values."""
    message = (
        f"{name_of(function)} is not converted, so it cannot take a traced value; "
        "call it from a function that is decorated with sennit.tool"
    )
    replacement = _REPLACEMENTS.get(f"{_package_of(function)}.{getattr(function, '__name__', '')}")
    if replacement is not None:
        refuse(f"{message}, or use {replacement}")

    def record() -> Any:
        positional, named = _lowered(args, kwargs)
        try:
            result = function(*positional, **named)
        except Error:
            raise
        except Exception as error:
            # After its semicolon, a traced value's own error has advice for unconverted code.
            cause = str(error).partition(";")[0]
            refuse(f"{message} ({type(error).__name__}: {cause})")
        if not holds_traced(result):
            refuse(message)
        return result

    if _package_of(function) in ("builtins", "logging"):
        refuse(message)
    return paths.split_inside(lambda: fallible(record), (args, kwargs), _is_one_value)


def _own_if_new(function: Any, result: Any) -> Any:
    """Text methods, `sorted` and `json.loads` give new containers. Others may give old ones."""
    is_new = isinstance(getattr(function, "__self__", None), (str, re.Pattern))
    if isinstance(result, Iterator) and _is_pure(function):
        return own(result)
    if is_new or function is sorted or _package_of(function) in ("json", "re", "textwrap"):
        return own(result) if type(result) in (list, dict) else result
    return result


def call_library(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Calls a function of another library, now, if that is as good as calling it in each run."""
    state = current.get()
    args = loops.without_generators(args)
    given = (*args, *kwargs.values())
    # The library would run these as they are, and `is None` or `try` in them would be wrong.
    inside = (*given, getattr(function, "__wrapped__", None))
    callbacks = [each for each in inside if _is_users(each) and unwrapped(each) is each]
    hides_users_code = (
        f"{name_of(function)} would run your function without converting it, so that cannot use "
        "traced values; call the function directly, or decorate it with sennit.program"
    )
    if callbacks and (holds_traced(given) or any(map(_closes_over_traced, callbacks))):
        refuse(hides_users_code)
    if holds_traced((function, given)):
        return _call_on_traced(function, args, kwargs)
    if _differs_each_time(function):
        refuse(
            f"{name_of(function)} would give one value, while tracing, for all runs; "
            "pass the value as an argument, or get it from a sennit.tool"
        )
    if state.regions and not _is_pure(function):
        refuse(
            f"{name_of(function)} would run once while tracing, but it stands {IN_REGION}; "
            "move it out of there, or call it from a function that is decorated with sennit.tool"
        )
    for arg in given:
        if isinstance(arg, Iterator):
            loops.checked_iterator(arg)

    result = plainly(function, *args, **kwargs)
    if holds_traced(result) and not is_owned(result):
        if callbacks:
            refuse(hides_users_code)
        if state.open_tries > 0:
            refuse(f"`try` cannot see the calls that {name_of(function)} makes; use sennit.attempt")
        return adopting.adopt(result, is_frozen=True)
    return _own_if_new(function, result)
