"""Which names are a function's own, and which of those may still be read at each statement.

A variable that will not be read again is dropped. So it is no result of a branch and no state of a
loop, and a loop whose variables are all of that kind can run its steps at once.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from .source import Definition

Names = frozenset[str]

_OWN_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


def _in_scope(node: ast.AST) -> Iterator[ast.AST]:
    """Yields a node and all below it that can bind a name in the same scope."""
    yield node
    if isinstance(node, _OWN_SCOPES):
        return
    for child in ast.iter_child_nodes(node):
        if not isinstance(node, ast.comprehension) or child is not node.target:
            yield from _in_scope(child)


def bound_by(node: ast.AST) -> Iterator[str]:
    """Yields the names that a statement or a target may bind or delete."""
    for each in _in_scope(node):
        if isinstance(each, ast.Name) and not isinstance(each.ctx, ast.Load):
            yield each.id
        elif isinstance(each, ast.alias):
            yield each.asname or each.name.partition(".")[0]
        elif isinstance(name := getattr(each, "name", None), str):
            yield name


def _read_by(node: ast.AST) -> Names:
    match node:
        case ast.Name():
            return frozenset(() if isinstance(node.ctx, ast.Store) else (node.id,))
        case ast.AugAssign(target=ast.Name(id=name)):
            return read_by(node.value) | {name}
        case ast.Lambda():
            return read_by(node.args) | read_by(node.body) - _parameters(node)
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            own = {name for clause in node.generators for name in bound_by(clause.target)}
            return read_by(node.generators[0].iter) | read_by(*ast.iter_child_nodes(node)) - own
        case ast.Nonlocal():
            return frozenset(node.names)
    return read_by(*ast.iter_child_nodes(node))


def read_by(*nodes: ast.AST | None) -> Names:
    """Returns the names of a scope that are read or deleted anywhere in some of its nodes."""
    return frozenset().union(*map(_read_by, filter(None, nodes)))


def _parameters(node: Definition) -> Names:
    arguments = ast.iter_child_nodes(node.args)
    return frozenset(each.arg for each in arguments if isinstance(each, ast.arg))


def _surely_bound(targets: Iterable[ast.expr]) -> Names:
    names: set[str] = set()
    for target in targets:
        if isinstance(target, ast.Name):
            names.add(target.id)
        elif isinstance(target, (ast.Tuple, ast.List)):
            names |= _surely_bound(target.elts)
    return frozenset(names)


def read_later(body: Iterable[ast.AST]) -> Names:
    """Returns the names that a function or a generator may read after its own statement."""
    nodes = [each for statement in body for each in ast.walk(statement)]
    used_at_once: set[ast.AST] = set()
    for call in nodes:
        if isinstance(call, ast.Call):
            used_at_once.update(arg for arg in call.args if isinstance(arg, ast.GeneratorExp))
            used_at_once.update(each.value for each in call.keywords if each.arg == "key")
    lasting = (*_OWN_SCOPES, ast.GeneratorExp)
    return read_by(*(x for x in nodes if isinstance(x, lasting) and x not in used_at_once))


@dataclass(frozen=True)
class _Jumps:
    """The names that are live where each kind of jump leads."""

    on_break: Names = frozenset()
    on_continue: Names = frozenset()
    #: A failure can leave a `try` anywhere, so what its handlers read is live all through it.
    always: Names = frozenset()


class Variables:
    """The variables of one function."""

    def __init__(self, node: Definition) -> None:
        body: list[ast.stmt] = [ast.Expr(node.body)] if isinstance(node, ast.Lambda) else node.body
        own = [each for statement in body for each in _in_scope(statement)]
        parameters = _parameters(node)
        assigned = {name for statement in body for name in bound_by(statement)}
        outer = [each for each in own if isinstance(each, (ast.Global, ast.Nonlocal))]

        self.local = (parameters | assigned).difference(*(each.names for each in outer))
        #: These may outlive a call of the function.
        self.captured = read_later(body)
        if "super" in read_by(*body):
            self.captured |= parameters  # That reads the first of them unseen.
        self.live_before: dict[ast.stmt, Names] = {}
        self.live_after: dict[ast.stmt, Names] = {}
        #: For each loop, the names that are live between two of its steps.
        self.live_between: dict[ast.stmt, Names] = {}
        self._block(body, self.captured, _Jumps(always=self.captured))

    def _block(self, body: list[ast.stmt], live: Names, jumps: _Jumps) -> Names:
        for statement in reversed(body):
            self.live_after[statement] = live | jumps.always
            live = self._statement(statement, live, jumps) | jumps.always
            self.live_before[statement] = live
        return live

    def _statement(self, node: ast.stmt, live: Names, jumps: _Jumps) -> Names:
        match node:
            case ast.Return() | ast.Raise():
                return read_by(node)
            case ast.Break():
                return jumps.on_break
            case ast.Continue():
                return jumps.on_continue
            case ast.Assign(targets=targets):
                return live - _surely_bound(targets) | read_by(node)
            case ast.AnnAssign(target=target, value=ast.expr()):
                return live - _surely_bound([target]) | read_by(node)
            case ast.If():
                if_true = self._block(node.body, live, jumps)
                return read_by(node.test) | if_true | self._block(node.orelse, live, jumps)
            case ast.For() | ast.While():
                return self._loop(node, live, jumps)
            case ast.Try():
                return self._try(node, live, jumps)
            case ast.With():
                inside = replace(jumps, always=jumps.always | live)
                return read_by(*node.items) | self._block(node.body, live, inside)
            case ast.Match():
                cases = [self._block(case.body, live, jumps) for case in node.cases]
                return live.union(read_by(node), *cases)
        return live | read_by(node)

    def _loop(self, node: ast.For | ast.While, live: Names, jumps: _Jumps) -> Names:
        between = self._block(node.orelse, live, jumps)
        between |= read_by(node.target if isinstance(node, ast.For) else node.test)
        bound = _surely_bound([node.target] if isinstance(node, ast.For) else [])
        while True:
            inside = replace(jumps, on_break=live, on_continue=between)
            wider = between | self._block(node.body, between, inside) - bound
            if wider == between:
                break
            between = wider
        self.live_between[node] = between | jumps.always
        return between | read_by(getattr(node, "iter", None))

    def _try(self, node: ast.Try, live: Names, jumps: _Jumps) -> Names:
        if node.finalbody:
            # A jump out of `finally` takes the place of a `return` or an exception.
            needed = self._block(node.finalbody, frozenset(), jumps)
            live = self._block(node.finalbody, live | jumps.on_break | jumps.on_continue, jumps)
            jumps = replace(jumps, always=jumps.always | needed)
        handled = jumps.always
        for handler in node.handlers:
            handled |= read_by(handler.type)
            handled |= self._block(handler.body, live, jumps) - {handler.name}
        live = self._block(node.orelse, live, jumps)
        return self._block(node.body, live, replace(jumps, always=handled))
