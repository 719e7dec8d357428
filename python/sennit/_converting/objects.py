"""Tells the user's own code from a library's, and finds the user's methods."""

from __future__ import annotations

from types import FunctionType, MethodType
from typing import Any

from .._state.errors import PACKAGE_FOLDER
from .state import current


def _is_program(function: Any) -> bool:
    if not isinstance(function, FunctionType) or function.__code__.co_name != "converted_program":
        return False
    return function.__code__.co_filename.startswith(PACKAGE_FOLDER)


def unwrapped(function: Any) -> Any:
    """Returns the function that `sennit.program` was given, or any other value as it is."""
    while _is_program(function):
        function = function.__dict__["__wrapped__"]
    return function


def is_converted(function: Any) -> bool:
    """Tells whether a call of a function is converted: it is the user's own, or asks for that."""
    if not isinstance(function, FunctionType):
        return False
    if _is_program(function) or function.__globals__.get("_IS_PRELUDE"):
        return True
    # `dataclass` and `namedtuple` make methods whose text is nowhere.
    code = function.__code__
    is_generated = code.co_filename == "<string>" and code.co_qualname != function.__qualname__
    return not is_generated and not current.get().libraries.has_function(function)


def class_member(cls: type, name: str) -> Any:
    """Returns what a class or its bases have under a name, without binding it. Or else None."""
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), None)


def special_method(value: Any, name: str) -> MethodType | None:
    """Returns a method such as `__len__`, if the user has written it."""
    function = class_member(type(value), name)
    if hasattr(function, "__wrapped__") and not is_converted(function.__wrapped__):
        return None
    return MethodType(function, value) if is_converted(function) else None
