"""Finds the `try` statements and the tests for None in the source of a frame, for `traps`."""

from __future__ import annotations

import ast
import dis
import functools
import itertools
import linecache
import warnings
from types import CodeType, FrameType, ModuleType
from typing import Any

from .. import _core
from .errors import ModelError, exception_for

_UNKNOWN = object()


@functools.lru_cache(maxsize=8)
def _nodes_of(text: str) -> list[ast.AST]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python gave these when it compiled the file.
            nodes = ast.walk(ast.parse(text))
    except (SyntaxError, ValueError):
        return []
    return [node for node in nodes if isinstance(node, (ast.Try, ast.Compare, ast.Match))]


def _nodes_in(path: str) -> list[ast.AST]:
    return _nodes_of("".join(linecache.getlines(path)))


def _part(whole: Any, key: Any) -> Any:
    if isinstance(whole, dict) and isinstance(key, (str, int)):
        return dict.get(whole, key, _UNKNOWN)
    if isinstance(whole, (list, tuple)) and type(key) is int and -len(whole) <= key < len(whole):
        return whole[key]
    return _UNKNOWN


def _peek(node: ast.expr, frame: FrameType, called: Any = _UNKNOWN) -> Any:
    """Returns an expression's value if no code need run for that. A call's value is `called`."""
    match node:
        case ast.Constant():
            return node.value
        case ast.Name(id=name) | ast.NamedExpr(target=ast.Name(id=name)):
            spaces = (frame.f_locals, frame.f_globals, frame.f_builtins)
            return next((space[name] for space in spaces if name in space), _UNKNOWN)
        case ast.Tuple():
            return tuple(_peek(part, frame) for part in node.elts)
        case ast.Subscript():
            return _part(_peek(node.value, frame, called), _peek(node.slice, frame))
        case ast.Call(func=ast.Attribute(value=whole, attr="get"), args=[key, *_]):
            return _part(_peek(whole, frame, called), _peek(key, frame))
        case ast.Call():
            return called
        case ast.Attribute(attr=name):
            owner = _peek(node.value, frame, called)
            if isinstance(owner, (tuple, ModuleType)) or name in getattr(owner, "__slots__", ()):
                return getattr(owner, name, _UNKNOWN)
            return _part(getattr(owner, "__dict__", None), name)
    return _UNKNOWN


def _warn(frame: FrameType, line: int, message: str) -> None:
    registry = frame.f_globals.setdefault("__warningregistry__", {})
    module = frame.f_globals.get("__name__", "<unknown>")
    warnings.warn_explicit(message, UserWarning, frame.f_code.co_filename, line, module, registry)


# ---- `try` ----


def _catches_a_failure(handler: ast.ExceptHandler, frame: FrameType, is_model_call: bool) -> bool:
    if handler.type is None or not is_model_call:
        return True  # A tool may raise anything.
    named = _peek(handler.type, frame)
    classes = tuple(
        each for each in (named if type(named) is tuple else [named]) if type(each) is type
    )
    off_schema = exception_for(_core.FAULT_VALUE, "")
    return issubclass(ModelError, classes) or isinstance(off_schema, classes)


def warn_of_try(frame: FrameType, is_model_call: bool) -> None:
    """Warns if a frame is in the body of a `try` whose handler is meant for a call's failure."""
    for node in _nodes_in(frame.f_code.co_filename):
        if not isinstance(node, ast.Try) or node.lineno < frame.f_code.co_firstlineno:
            continue
        is_inside = node.body[0].lineno <= frame.f_lineno <= (node.body[-1].end_lineno or 0)
        if is_inside and any(_catches_a_failure(x, frame, is_model_call) for x in node.handlers):
            message = (
                "this `try` cannot catch the failure of a call, which is made only when the "
                "program runs; decorate the function with sennit.program, or use sennit.attempt"
            )
            _warn(frame, node.lineno, message)


# ---- `is None` ----


def _is_none(node: ast.AST) -> bool:
    return isinstance(node, (ast.Constant, ast.MatchSingleton)) and node.value is None


def _tested_for_none(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Compare(left=left, ops=[ast.Is() | ast.IsNot()], comparators=[right]):
            if _is_none(right):
                return left
            return right if _is_none(left) else None
        case ast.Match() if any(_is_none(case.pattern) for case in node.cases):
            return node.subject
    return None


@functools.lru_cache(maxsize=64)
def _none_tests(code: CodeType, path: str) -> dict[int, ast.expr]:
    """Returns each expression that is tested, by the offset at which it has just been computed."""
    tested = filter(None, map(_tested_for_none, _nodes_in(path)))
    by_place = {(x.lineno, x.end_lineno, x.col_offset, x.end_col_offset): x for x in tested}
    instructions = list(dis.get_instructions(code))
    return {
        following.offset: by_place[instruction.positions]
        for instruction, following in itertools.pairwise(instructions)
        if instruction.positions in by_place and following.positions != instruction.positions
    }


def warn_of_none_test(frame: FrameType, latest: Any) -> None:
    """Warns if a frame is about to test a traced optional. `latest` is a call's likely result."""
    tested = _none_tests(frame.f_code, frame.f_code.co_filename).get(frame.f_lasti)
    if tested is None:
        return
    value = _peek(tested, frame, latest)
    if isinstance(value, _core.Handle) and _core.type_tag(value) == _core.TYPE_OPTIONAL:
        message = (
            "`is None` is false of every traced value, though this one may be None when the "
            "program runs; decorate the function with sennit.program, or use sennit.is_none"
        )
        _warn(frame, tested.lineno, message)
