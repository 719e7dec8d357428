"""The functions, classes and imports inside a converted function.

Each is the real thing. A function has the cells of the variables around it, and is converted in its
turn when converted code calls it.
"""

from __future__ import annotations
import __future__

import ast
from collections.abc import Callable
from types import FunctionType
from typing import Any

from . import names, source
from .failures import plainly
from .scope import Scope
from .values import contents_of, holds_traced, refuse

_LAZY_ANNOTATIONS = __future__.annotations.compiler_flag


def _annotations(node: ast.FunctionDef | ast.AsyncFunctionDef) -> dict[str, ast.expr]:
    arguments = [each for each in ast.walk(node.args) if isinstance(each, ast.arg)]
    found = {each.arg: each.annotation for each in arguments} | {"return": node.returns}
    return {name: annotation for name, annotation in found.items() if annotation is not None}


def make_function(
    scope: Scope, node: source.Definition, evaluate: Callable[[ast.expr], Any]
) -> FunctionType:
    """Returns the function that a `def` or a lambda makes, before any decorator."""
    outer = scope.function
    code = source.code_of(node, outer.__code__)
    defaults = tuple(map(evaluate, node.args.defaults))
    closure = tuple(scope.cells[name] for name in code.co_freevars)
    function = FunctionType(code, outer.__globals__, None, defaults or None, closure)
    keywords = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
    function.__kwdefaults__ = {arg.arg: evaluate(value) for arg, value in keywords if value} or None

    if not isinstance(node, ast.Lambda):
        read = ast.unparse if code.co_flags & _LAZY_ANNOTATIONS else evaluate
        function.__annotations__ = {name: read(each) for name, each in _annotations(node).items()}
    return function


def execute_plainly(scope: Scope, node: ast.ClassDef | ast.Import | ast.ImportFrom) -> None:
    """Has Python itself run a statement that uses no traced value, and binds its names."""
    used = {
        name: contents_of(scope.cells[name]) for name in names.read_by(node) & scope.cells.keys()
    }
    if holds_traced(used):
        refuse("a class cannot use a traced value; define it outside, and pass the value to it")
    outer = scope.function.__code__
    flags = outer.co_flags & _LAZY_ANNOTATIONS
    code = compile(ast.Module([node], []), outer.co_filename, "exec", flags, dont_inherit=True)
    namespace = scope.function.__globals__ | used
    plainly(exec, code, namespace)
    for name in names.bound_by(node):
        scope.store(name, namespace[name])
