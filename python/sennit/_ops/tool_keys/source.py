"""The key that is made from a tool's source alone, under which older journals have its results."""

from __future__ import annotations

import ast
import contextlib
import hashlib
import inspect
import json
import textwrap
import types
from collections.abc import Callable, Iterable
from typing import Any

from .bytecode import Import, Scope, Use, reads_files, uses_of
from .libraries import Libraries
from .variables import UNSET, access_of, is_environment


def _source_of(function: Callable[..., Any]) -> str | None:
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):
        return None


def _bytecode_text(function: Callable[..., Any]) -> str:
    code = getattr(function, "__code__", None)
    if code is None:
        return repr(None)
    constants = [constant for constant in code.co_consts if not inspect.iscode(constant)]
    return repr((code.co_code, code.co_names, constants))


def _is_json(value: Any) -> bool:
    try:
        json.dumps(value)
    except (TypeError, ValueError, RecursionError):
        return False
    return True


def _has_only_literal_defaults(source: str) -> bool:
    try:
        tree = ast.parse(textwrap.dedent(source))
        arguments = next(node for node in ast.walk(tree) if isinstance(node, ast.arguments))
        for default in (*arguments.defaults, *arguments.kw_defaults):
            if default is not None:
                ast.literal_eval(default)
    except (SyntaxError, ValueError, StopIteration):
        return False
    return True


class SourceKey:
    """A tool's source and the plain values that it closes over, as they were when it was made."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._source = _source_of(function)
        self.digest = self._present_digest()

    def _present_digest(self) -> str:
        """Stored journals depend on this, so it must never change."""
        text = _bytecode_text(self._function) if self._source is None else self._source
        for cell in getattr(self._function, "__closure__", None) or ():
            with contextlib.suppress(TypeError, ValueError, RecursionError):
                text += json.dumps(cell.cell_contents)
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()

    def covers(self, reached: Iterable[types.FunctionType], libraries: Libraries) -> bool:
        """Tells whether the key has all that the tool reads, which leads to those functions."""
        function = self._function
        if not isinstance(function, types.FunctionType) or hasattr(function, "__wrapped__"):
            return False
        # A dataclass among its types has methods that nobody has written.
        written = [each for each in reached if each.__code__.co_filename != "<string>"]
        if any(each is not function for each in written) or not self._covers_code(function):
            return False

        if reads_files(function.__code__):
            return False
        uses = uses_of(function.__code__)
        if not all(self._covers_use(use, function, libraries) for use in uses):
            return False
        return self._cells_are_unchanged(function, libraries)

    def _covers_code(self, function: types.FunctionType) -> bool:
        has_defaults = function.__defaults__ or function.__kwdefaults__
        if self._source is None:
            return not has_defaults and not any(map(inspect.iscode, function.__code__.co_consts))
        return not has_defaults or _has_only_literal_defaults(self._source)

    def _covers_use(
        self, use: Use | Import, function: types.FunctionType, libraries: Libraries
    ) -> bool:
        if isinstance(use, Import):
            return libraries.has_module(use.module)
        if use.scope is Scope.RECEIVER:
            return True
        variable, only_writes = access_of(use, function, UNSET, libraries)
        if only_writes or variable.value is UNSET or variable.value is function:
            return True
        if use.scope is Scope.CELL:
            return isinstance(variable.holder, types.CellType) and _is_json(variable.value)
        return libraries.name_of(variable.value) is not None and not is_environment(variable.value)

    def _cells_are_unchanged(self, function: types.FunctionType, libraries: Libraries) -> bool:
        for use in uses_of(function.__code__):
            if isinstance(use, Import) or use.scope is not Scope.CELL:
                continue
            if not access_of(use, function, UNSET, libraries).only_writes:
                return self._present_digest() == self.digest
        return True
