"""Finds in a function's bytecode what it uses from outside itself.

Bytecode is there even where the source is not, as in a notebook, and it has no comments or line
numbers. A use that fits none of the patterns here counts as a read, which is the safe side.
"""

from __future__ import annotations

import dis
import enum
import functools
from collections.abc import Iterator
from types import CodeType
from typing import Any, NamedTuple

_CODES_REMEMBERED = 4096

_GLOBAL_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
_CELL_LOADS = ("LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF")
_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD")
_VARIABLE_STORES = ("STORE_GLOBAL", "STORE_DEREF")
_ITEM_STORES = ("STORE_SUBSCR", "DELETE_SUBSCR")


class Scope(enum.Enum):
    """Where a name is found."""

    GLOBAL = enum.auto()
    CELL = enum.auto()
    #: It is the first parameter, which in a method is `self`.
    RECEIVER = enum.auto()


class Action(enum.Enum):
    """What is done with a value."""

    READ = enum.auto()
    #: It is replaced, as in `count += 1` or `self.last = text`, and goes nowhere else.
    ASSIGN = enum.auto()
    #: One of its items is replaced, as in `counts[text] += 1`.
    ASSIGN_ITEM = enum.auto()


class Use(NamedTuple):
    """One use of a name, with the attributes that follow it, as in `self.rates.low`."""

    scope: Scope
    name: str
    attributes: tuple[str, ...] = ()
    action: Action = Action.READ
    #: The text that comes next, if it is a constant, as in `os.getenv("RATE")`.
    argument: str | None = None


class Import(NamedTuple):
    """An `import` statement inside a function."""

    module: str  #: If the import is relative, this starts with dots.
    names: tuple[str, ...]  #: It is empty unless the statement starts with `from`.


class _Step(NamedTuple):
    """An instruction that does one thing."""

    operation: str
    argument: Any
    stack_effect: int = 0
    jumps: bool = False


_END = _Step("END", None)


def _steps_of(code: CodeType) -> list[_Step]:
    """Lists the instructions, and then `_END` twice, so that it is safe to look ahead."""
    steps = []
    for instruction in dis.get_instructions(code):
        operation = instruction.opname
        if operation in ("EXTENDED_ARG", "NOP"):
            continue
        if "_FAST" in operation and isinstance(instruction.argval, tuple):
            # From Python 3.13 on, one instruction may load or store two local variables.
            verbs = [word for word in operation.split("_") if word in ("LOAD", "STORE")]
            for verb, name in zip(verbs, instruction.argval, strict=True):
                steps.append(_Step(f"{verb}_FAST", name, 1 if verb == "LOAD" else -1))
            continue
        effect = dis.stack_effect(instruction.opcode, instruction.arg)
        jumps = instruction.opcode in dis.hasjrel
        steps.append(_Step(operation, instruction.argval, effect, jumps))
    return [*steps, _END, _END]


def _scope_of(name: str, code: CodeType) -> Scope | None:
    """Returns the scope of a name that is no global, or None for an ordinary local variable."""
    if name in code.co_freevars:
        return Scope.CELL
    if code.co_argcount > 0 and name == code.co_varnames[0]:
        return Scope.RECEIVER
    return None


def _scope_loaded(step: _Step, code: CodeType) -> Scope | None:
    if step.operation in _GLOBAL_LOADS:
        return Scope.GLOBAL
    if step.operation in _CELL_LOADS:
        return _scope_of(step.argument, code)
    # With the name of a cell, this instruction only hands the cell to a nested function.
    is_local = step.operation.startswith("LOAD_FAST")
    if is_local and step.argument not in code.co_cellvars + code.co_freevars:
        return _scope_of(step.argument, code)
    return None


def _action_with_operand(steps: list[_Step], start: int, name: str) -> Action:
    """Follows the value on top of the stack, while one operand is computed above it."""
    height = 1
    for i in range(start, len(steps) - 1):
        step, following = steps[i], steps[i + 1]
        if height == 2:
            if step.operation in _ITEM_STORES or step[:2] == following[:2] == ("COPY", 2):
                return Action.ASSIGN_ITEM
            is_stored_back = following.operation in _VARIABLE_STORES and following.argument == name
            if step.operation == "BINARY_OP" and is_stored_back:
                return Action.ASSIGN
        height += step.stack_effect
        if height < 2 or step.jumps:
            break
    return Action.READ


def _use_at(steps: list[_Step], start: int, scope: Scope) -> Use:
    name = steps[start].argument
    end = start + 1
    while steps[end].operation in _ATTRIBUTE_LOADS:
        end += 1
    attributes = tuple(step.argument for step in steps[start + 1 : end])

    step, following = steps[end], steps[end + 1]
    if step.operation == "STORE_ATTR":
        return Use(scope, name, (*attributes, step.argument), Action.ASSIGN)
    if step[:2] == ("COPY", 1) and following.operation == "LOAD_ATTR":
        return Use(scope, name, (*attributes, following.argument), Action.ASSIGN)

    action = _action_with_operand(steps, end, "" if attributes else name)
    if step.operation == "PUSH_NULL":
        step = following
    is_text = step.operation == "LOAD_CONST" and isinstance(step.argument, str)
    return Use(scope, name, attributes, action, step.argument if is_text else None)


def _own_uses(code: CodeType) -> Iterator[Use | Import]:
    steps = _steps_of(code)
    for i, step in enumerate(steps):
        scope = _scope_loaded(step, code)
        if scope is not None:
            yield _use_at(steps, i, scope)
        elif step.operation == "STORE_GLOBAL":
            yield Use(Scope.GLOBAL, step.argument, action=Action.ASSIGN)
        elif step.operation == "STORE_DEREF" and step.argument in code.co_freevars:
            yield Use(Scope.CELL, step.argument, action=Action.ASSIGN)
        elif step.operation == "IMPORT_NAME":
            level, names = steps[i - 2].argument, steps[i - 1].argument
            yield Import("." * level + step.argument, names or ())

    if "__class__" in code.co_freevars and code.co_argcount > 0:
        # `super()` passes on the receiver without naming it.
        yield Use(Scope.RECEIVER, code.co_varnames[0])


def _nested_uses(nested: CodeType, code: CodeType) -> Iterator[Use | Import]:
    """Yields what a function inside `code` uses from outside both."""
    for use in uses_of(nested):
        if isinstance(use, Import) or use.scope is Scope.GLOBAL:
            yield use
        elif use.scope is Scope.CELL:
            scope = _scope_of(use.name, code)
            if scope is not None:
                yield use._replace(scope=scope)


@functools.lru_cache(_CODES_REMEMBERED)
def uses_of(code: CodeType) -> tuple[Use | Import, ...]:
    """Returns what some code, and the code nested in it, uses from outside. None comes twice."""
    uses = list(_own_uses(code))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            uses.extend(_nested_uses(constant, code))
    return tuple(dict.fromkeys(uses))
