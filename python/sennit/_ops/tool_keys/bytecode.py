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
_PLAIN_LOADS = ("LOAD_CONST", "LOAD_SMALL_INT", "LOAD_FAST", "LOAD_DEREF", "LOAD_GLOBAL")
# These come after the last argument of a call, or after an index.
_ARGUMENT_ENDS = ("PRECALL", "CALL", "CALL_KW", "KW_NAMES", "BINARY_SUBSCR")
_SUBSCRIPT = ("BINARY_OP", 26)  # It stands for BINARY_SUBSCR from Python 3.14 on.

WRITING_MODES = frozenset(("a", "ab", "at", "w", "wb", "wt", "x", "xb", "xt"))
# The functions and methods, besides `open`, by which well-known libraries read what a path names.
_FILE_READERS = frozenset((
    "connect", "glob", "iterdir", "listdir", "loadtxt", "read_bytes", "read_csv", "read_excel",
    "read_json", "read_parquet", "read_pickle", "read_table", "read_text", "rglob", "scandir",
))  # fmt: skip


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
    #: The argument or index that comes next, if it is a constant text, as in `os.getenv("RATE")`.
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


def _text_argument(steps: list[_Step], start: int) -> str | None:
    """Returns the constant text at a step, unless it may be only a part, as in `"RATE_" + town`."""
    if steps[start].operation == "PUSH_NULL":
        start += 1
    text = steps[start].argument
    if steps[start].operation != "LOAD_CONST" or not isinstance(text, str):
        return None

    end = start + 1
    while steps[end].operation.startswith(_PLAIN_LOADS) and steps[end].stack_effect == 1:
        end += 1
    is_whole = steps[end].operation in _ARGUMENT_ENDS or steps[end][:2] == _SUBSCRIPT
    return text if is_whole else None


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
    return Use(scope, name, attributes, action, _text_argument(steps, end))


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


# ---- Files ----


def _has_writing_mode(steps: list[_Step], start: int) -> bool:
    """Looks through the arguments of a call, which start at that step."""
    height = 0
    for step in steps[start:]:
        height += step.stack_effect
        if height < 0:
            break
        if step.operation == "LOAD_CONST" and step.argument in WRITING_MODES:
            return True
    return False


def _reads_file_at(steps: list[_Step], i: int) -> bool:
    step = steps[i]
    if step.operation not in _GLOBAL_LOADS + _ATTRIBUTE_LOADS:
        return False
    # An attribute of a local variable that is not called is data, as in `shop.open`.
    if step.stack_effect == 0 and steps[i - 1].operation not in _GLOBAL_LOADS:
        return False
    if step.argument == "open":
        return not _has_writing_mode(steps, i + 1)
    return step.argument in _FILE_READERS


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


@functools.lru_cache(_CODES_REMEMBERED)
def reads_files(code: CodeType) -> bool:
    """Tells whether some code, or the code nested in it, opens a file for more than writing."""
    for steps in map(_steps_of, _with_nested(code)):
        if any(_reads_file_at(steps, i) for i in range(len(steps))):
            return True
    return False


@functools.lru_cache(_CODES_REMEMBERED)
def texts_in(code: CodeType) -> tuple[str, ...]:
    """Returns the constant texts that may name a file to read, with those of nested code."""
    texts = []
    for steps in map(_steps_of, _with_nested(code)):
        for i, step in enumerate(steps):
            is_text = step.operation == "LOAD_CONST" and isinstance(step.argument, str)
            if is_text and _text_argument(steps, i + 1) not in WRITING_MODES:
                texts.append(step.argument)
    return tuple(texts)
