"""Finds the syntax tree of a function, and makes sure that it is what Python has compiled."""

from __future__ import annotations

import ast
import dis
import functools
import linecache
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Any

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

# Which of these the compiler picks depends on the code around a function, and a notebook compiles
# each statement of a cell apart.
_INCIDENTAL_OPERATIONS = ("PUSH_NULL", "EXTENDED_ARG", "NOP", "RESUME", "PRECALL", "COPY_FREE_VARS")


class NoSourceError(Exception):
    """The message says why a function's source cannot be used."""


def nested_codes(code: CodeType) -> Iterator[CodeType]:
    """Yields the code of all that is defined inside some code, at any depth."""
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from nested_codes(constant)


class _Mangler(ast.NodeVisitor):
    """Renames the private names inside classes, as the compiler does."""

    def __init__(self) -> None:
        self._prefix = ""

    def _mangled(self, name: str) -> str:
        is_private = name.startswith("__") and not name.endswith("__")
        return self._prefix + name if is_private else name

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        outer = self._prefix
        self._prefix = "_" + node.name.lstrip("_")
        self.generic_visit(node)
        self._prefix = outer

    def visit_Name(self, node: ast.Name) -> None:
        node.id = self._mangled(node.id)

    def visit_arg(self, node: ast.arg) -> None:
        node.arg = self._mangled(node.arg)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        node.attr = self._mangled(node.attr)
        self.generic_visit(node)


@functools.lru_cache(maxsize=32)
def _parse(text: str, path: str) -> tuple[list[Definition], list[CodeType]]:
    """Returns the definitions in a file, and the code that they compile to."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Python gave these when it first compiled the file.
        tree = ast.parse(text, path)
        code = compile(tree, path, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    _Mangler().visit(tree)
    definitions = [node for node in ast.walk(tree) if isinstance(node, Definition)]
    return definitions, list(nested_codes(code))


def _first_line(node: Definition) -> int:
    decorators = getattr(node, "decorator_list", ())
    return min([node.lineno, *(decorator.lineno for decorator in decorators)])


def _is_body_of(code: CodeType, node: ast.Lambda) -> bool:
    """Tells apart the lambdas of one line, by the columns that their instructions have."""
    body = node.body
    start = (body.lineno, body.col_offset)
    end = (body.end_lineno or 0, body.end_col_offset or 0)
    for instruction in dis.get_instructions(code):
        line, last_line, column, last_column = instruction.positions or (None,) * 4
        if instruction.opname == "RETURN_VALUE" or not last_column:
            continue
        if (line or 0, column or 0) < start or (last_line or 0, last_column) > end:
            return False
    return True


def _summary(code: CodeType, skipped_lines: set[int]) -> list[Any]:
    """Lists what some code does and where, without what depends on how it was compiled."""
    summary: list[Any] = [code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]]
    for instruction in dis.get_instructions(code):
        place = instruction.positions
        if place is None or not place.end_col_offset or place.lineno in skipped_lines:
            continue
        if instruction.opname in _INCIDENTAL_OPERATIONS or instruction.opcode in dis.hasjrel:
            continue
        operation = instruction.opname.replace("METHOD", "ATTR").replace("DEREF", "GLOBAL")
        argument = instruction.argval
        if isinstance(argument, CodeType):
            argument = _summary(argument, skipped_lines)
        elif not isinstance(argument, frozenset):
            argument = repr(argument)
        summary.append((operation, argument, place.lineno))
    return summary


def _lines_of_asserts(node: Definition) -> set[int]:
    """pytest rewrites these statements, so their code is not what the source compiles to."""
    lines: set[int] = set()
    for each in ast.walk(node):
        if isinstance(each, ast.Assert):
            lines.update(range(each.lineno, (each.end_lineno or 0) + 1))
    return lines


def _find_in(lines: list[str], code: CodeType) -> Definition | None:
    try:
        definitions, compiled = _parse("".join(lines), code.co_filename)
    except (SyntaxError, ValueError):
        return None

    found = [
        node
        for node in definitions
        if _first_line(node) == code.co_firstlineno
        and getattr(node, "name", "<lambda>") == code.co_name
    ]
    if len(found) > 1:
        found = [node for node in found if isinstance(node, ast.Lambda) and _is_body_of(code, node)]
    if not found:
        return None

    node = found[-1]  # Of lambdas inside one another, the innermost comes last.
    is_rewritten = any(name.startswith("@py") for name in code.co_names + code.co_varnames)
    skipped_lines = _lines_of_asserts(node) if is_rewritten or not __debug__ else set()
    wanted = _summary(code, skipped_lines)
    for twin in compiled:
        if twin.co_firstlineno == code.co_firstlineno and _summary(twin, skipped_lines) == wanted:
            return node
    return None


def definition_of(code: CodeType, module_globals: dict[str, Any]) -> Definition:
    """Returns the `def` or the lambda that some code was compiled from, or raises."""
    path = code.co_filename
    node = _find_in(linecache.getlines(path, module_globals), code)
    if node is not None:
        return node

    linecache.checkcache(path)  # The module may have been reloaded since its lines were read.
    lines = linecache.getlines(path, module_globals)
    if not lines:
        raise NoSourceError("Python has no source for it; define it in a file or a notebook")
    node = _find_in(lines, code)
    if node is None:
        raise NoSourceError("its file has changed since it was imported; import it again")
    return node


def code_of(node: Definition, outer: CodeType) -> CodeType:
    """Returns the code of a `def` or a lambda that stands inside other code."""
    name = getattr(node, "name", "<lambda>")
    line = _first_line(node)
    found = [
        each for each in nested_codes(outer) if (each.co_name, each.co_firstlineno) == (name, line)
    ]
    if len(found) > 1 and isinstance(node, ast.Lambda):
        found = [each for each in found if _is_body_of(each, node)]
    return found[0]  # Of lambdas inside one another, the outermost comes first.
