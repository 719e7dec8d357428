"""Finds the variable that a use in a function's code stands for. It runs none of the user's code.

Attributes are followed as far as they can be. So `self.town` is one text, and it does not matter
that `self` also holds a connection.
"""

from __future__ import annotations

import argparse
import collections
import functools
import importlib
import inspect
import io
import os
import pathlib
import queue
import sys
import types
from typing import Any, NamedTuple

from .bytecode import WRITING_MODES, Action, Scope, Use
from .libraries import Libraries

#: It stands for the value of a variable that has none, and for the receiver of a plain function.
UNSET: Any = type("Unset", (), {})()

#: What a variable is known by: the id of its holder, and its name.
Place = tuple[int, str]

_COLLECTIONS = (list, dict, set, bytearray, collections.deque, queue.Queue, io.IOBase)
_NAMESPACES = (types.SimpleNamespace, argparse.Namespace)

# These methods of collections and paths return nothing of what was there before.
_WRITING_METHODS = frozenset((
    "add", "append", "appendleft", "clear", "discard", "extend", "flush", "insert", "put",
    "put_nowait", "update", "write", "writelines", "mkdir", "touch", "write_bytes", "write_text",
))  # fmt: skip


class Variable(NamedTuple):
    """A global, a cell of a closure or an attribute, with its present value."""

    holder: object  #: A module's dict, a cell or an object.
    name: str
    value: Any

    @property
    def place(self) -> Place:
        """It is valid for as long as the holder lives."""
        return id(self.holder), self.name


def cell_variable(cell: types.CellType, name: str) -> Variable:
    """Returns the variable in a closure's cell, which may still be empty."""
    try:
        return Variable(cell, name, cell.cell_contents)
    except ValueError:
        return Variable(cell, name, UNSET)


def defaults_of(function: types.FunctionType) -> list[Variable]:
    """Lists the defaults of a function's parameters."""
    code = function.__code__
    names = reversed(code.co_varnames[: code.co_argcount])
    defaults = dict(zip(names, reversed(function.__defaults__ or ()), strict=False))
    defaults |= function.__kwdefaults__ or {}
    return [Variable(function, f"the default of {name}", each) for name, each in defaults.items()]


def _named_variable(use: Use, function: types.FunctionType, receiver: Any) -> Variable:
    if use.scope is Scope.RECEIVER:
        return Variable(receiver, use.name, receiver)
    if use.scope is Scope.CELL:
        assert function.__closure__ is not None
        cell = function.__closure__[function.__code__.co_freevars.index(use.name)]
        return cell_variable(cell, use.name)
    # A built-in comes out as unset. Its name is in the code, and that says all about it.
    return Variable(function.__globals__, use.name, function.__globals__.get(use.name, UNSET))


def is_environment(value: Any) -> bool:
    """Tells whether a value is one of the two ways to the environment's variables."""
    return value is os.environ or value is os.getenv


def leads_to_any_module(value: Any) -> bool:
    """Tells whether a value is one of the two ways to find a module by a text."""
    return value is sys.modules or value is importlib.import_module


def _module_attribute(module: types.ModuleType, name: str, libraries: Libraries) -> Variable | None:
    members = vars(module)
    if name not in members:
        return None
    value = members[name]
    is_patched = isinstance(value, types.FunctionType) and not libraries.has_function(value)
    is_of_process = is_environment(value) or leads_to_any_module(value) or value is sys.argv
    if is_patched or is_of_process or not libraries.has_module(module.__name__):
        return Variable(members, name, value)
    return None


def _bound(member: Any, owner: Any) -> Any:
    """Returns what a class's member is to its owner, or `UNSET` if only running code would tell.

    A property comes out as the method that computes it.
    """
    is_class = isinstance(owner, type)
    if isinstance(member, staticmethod):
        return member.__func__
    if isinstance(member, classmethod):
        return types.MethodType(member.__func__, owner if is_class else type(owner))
    if isinstance(member, types.FunctionType):
        return member if is_class else types.MethodType(member, owner)
    if not hasattr(type(member), "__get__"):
        return member
    if is_class:
        return UNSET
    if isinstance(member, property) and member.fget is not None:
        return types.MethodType(member.fget, owner)
    if isinstance(member, functools.cached_property):
        return types.MethodType(member.func, owner)
    if isinstance(member, types.MemberDescriptorType):
        return getattr(owner, member.__name__, UNSET)
    return UNSET


def _class_member(cls: type, name: str) -> Any:
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), UNSET)


def cache_of(variable: Variable) -> Variable | None:
    """Returns what a `cached_property` holds, which may be unset, or None for other variables."""
    owner, name, value = variable
    if not isinstance(value, types.MethodType):
        return None
    if not isinstance(_class_member(type(owner), name), functools.cached_property):
        return None
    return Variable(owner, f"the cached {name}", getattr(owner, "__dict__", {}).get(name, UNSET))


def _attribute(owner: Any, name: str, libraries: Libraries) -> Variable | None:
    """Returns an attribute, or None if the whole of its owner has to count."""
    if isinstance(owner, types.ModuleType):
        return _module_attribute(owner, name, libraries)
    if isinstance(owner, (types.FunctionType, *_NAMESPACES)) and name in vars(owner):
        return Variable(owner, name, vars(owner)[name])

    cls = owner if isinstance(owner, type) else type(owner)
    has_own_look_up = isinstance(type(owner).__getattribute__, types.FunctionType)
    if has_own_look_up or libraries.has_class(cls):
        return None

    member = _class_member(cls, name)
    is_computed = inspect.isdatadescriptor(member) or isinstance(member, functools.cached_property)
    if owner is not cls and not is_computed and name in getattr(owner, "__dict__", ()):
        return Variable(owner, name, vars(owner)[name])
    value = _bound(member, owner)
    return None if value is UNSET else Variable(owner, name, value)


def _only_writes(use: Use, value: Any, remaining: tuple[str, ...]) -> bool:
    """`remaining` has the attributes of the use that come after the value."""
    if use.action is Action.ASSIGN:
        return True
    calls_writer = len(remaining) == 1 and remaining[0] in _WRITING_METHODS
    if isinstance(value, pathlib.Path):
        return calls_writer or (remaining in ((), ("open",)) and use.argument in WRITING_MODES)
    if not isinstance(value, _COLLECTIONS):
        return False
    return calls_writer or (use.action is Action.ASSIGN_ITEM and not remaining)


class Access(NamedTuple):
    """What a use does to which variable."""

    variable: Variable
    only_writes: bool


def access_of(
    use: Use, function: types.FunctionType, receiver: Any, libraries: Libraries
) -> Access:
    """Returns what a use comes to in a function. `receiver` is `UNSET` unless that is bound."""
    variable = _named_variable(use, function, receiver)
    remaining = use.attributes
    while remaining and variable.value is not UNSET:
        attribute = _attribute(variable.value, remaining[0], libraries)
        if attribute is None:
            break
        variable = attribute
        remaining = remaining[1:]

    if use.action is Action.ASSIGN and remaining:
        variable = Variable(variable.value, remaining[0], UNSET)
    return Access(variable, _only_writes(use, variable.value, remaining))
