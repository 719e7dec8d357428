"""The variables of one call of a converted function, and the frames that carry its lines."""

from __future__ import annotations

import ast
import builtins
import functools
from collections.abc import Callable
from types import CellType, CodeType, FunctionType
from typing import Any

from .._state.errors import PACKAGE_FOLDER
from . import adopting, paths
from .failures import throw
from .state import IN_REGION, assign, current
from .values import Choice, Marker, contents_of, holds_traced, refuse


@functools.lru_cache(maxsize=4096)
def _code_at(path: str, name: str, line: int) -> CodeType:
    """Returns the code of `lambda step: step()`, as if that stood at a line of the user's."""
    tree = ast.parse("lambda step: step()", mode="eval")
    for node in ast.walk(tree):
        if isinstance(node, (ast.expr, ast.arg)):
            node.lineno = node.end_lineno = line
            node.col_offset = node.end_col_offset = -1
    code: CodeType = compile(tree, path, "eval").co_consts[0]
    return code.replace(co_name=name, co_qualname=name)


class Scope:
    """Variables by their names. Each is a cell, which the functions that are defined here share."""

    def __init__(self, function: FunctionType, cells: dict[str, CellType]) -> None:
        self.function = function
        self.cells = cells

    def at(self, node: ast.stmt | ast.expr, step: Callable[[], Any]) -> Any:
        """Calls a function so that tracebacks and equations get the line of a node."""
        code = self.function.__code__
        if code.co_filename.startswith(PACKAGE_FOLDER):
            return step()
        state = current.get()
        outer = state.site
        site_code = _code_at(code.co_filename, code.co_name, node.lineno)
        state.site = FunctionType(site_code, self.function.__globals__)
        try:
            return state.site(step)
        finally:
            state.site = outer

    def load(self, name: str) -> Any:
        """Returns the value of a name."""
        if name not in self.cells:
            for namespace in (self.function.__globals__, vars(builtins)):
                if name in namespace:
                    return adopting.adopt_leaf(namespace[name])
            raise NameError(f"name {name!r} is not defined", name=name)

        def bound(value: Any) -> Any:
            if value is Marker.DROPPED:
                refuse(f"a generator reads `{name}` after its last use; make a list of it at once")
            if value is Marker.UNBOUND:
                throw(UnboundLocalError(f"the variable {name!r} has not been assigned"))
            return adopting.adopt_leaf(value)

        value = paths.settled(contents_of(self.cells[name]))
        options = [value.options[i] for i in value.possible] if type(value) is Choice else []
        if any(type(option) is Marker for option in options):
            return paths.split(bound, value)
        return bound(value)

    def store(self, name: str, value: Any) -> None:
        """Gives a name a value, or with `Marker.UNBOUND`, deletes it."""
        if name in self.cells:
            assign(self.cells[name], value)
        elif current.get().regions or holds_traced(value):
            refuse(
                f"the global `{name}` cannot get a traced value, or change {IN_REGION}; return it"
            )
        elif value is Marker.UNBOUND:
            del self.function.__globals__[name]
        else:
            self.function.__globals__[name] = value
