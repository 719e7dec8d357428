"""Evaluates the expressions of a converted function, and assigns to its targets."""

from __future__ import annotations

import ast
import functools
import operator
from collections.abc import Callable, Hashable
from typing import Any

from . import access, definitions, loops, methods, names, operators, paths, texts
from .failures import Failure, throw
from .paths import Kind
from .scope import Scope
from .state import current, new_cell, own
from .values import Lazy, Marker, contents_of, is_open, refuse

BINARY: dict[type, operators.Binary] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.MatMult: operator.matmul,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
}
_UNARY: dict[type, Callable[[Any], Any]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}
_COMPARISONS: dict[type, operators.Binary] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def _comparison(kind: ast.cmpop, left: Any, right: Any) -> Any:
    if type(kind) in _COMPARISONS:
        return operators.compare(_COMPARISONS[type(kind)], left, right)
    if isinstance(kind, (ast.Is, ast.IsNot)):
        holds = paths.split(operators.identical, left, right)
    else:
        holds = operators.contains(right, left)
    return holds if isinstance(kind, (ast.Is, ast.In)) else operators.negated(holds)


def _require_comparison(kind: ast.cmpop, left: Any, right: Any) -> None:
    """The test is made for each option of a choice, so it leaves those for which it may hold."""
    paths.split(lambda *sides: operators.require_true(_comparison(kind, *sides)), left, right)


def _class_name(value: Any) -> Any:
    """A failure's class is known only to the run, but its name is a text."""
    return (
        value.class_name()
        if isinstance(value, Failure)
        else current.get().call(type, value).__name__
    )


class Evaluator(Scope):
    """A scope in which expressions are evaluated."""

    def evaluate(self, node: ast.expr) -> Any:
        """Returns the value of an expression."""
        if isinstance(node, ast.Constant):
            return node.value
        return paths.settled(self.at(node, lambda: self._evaluate(node)))

    def _optional(self, node: ast.expr | None) -> Any:
        return None if node is None else self.evaluate(node)

    def _evaluate(self, node: ast.expr) -> Any:
        evaluate = self.evaluate
        match node:
            case ast.Name():
                return self.load(node.id)
            case ast.Attribute(
                value=ast.Call(func=ast.Name(id="type"), args=[inside])
                | ast.Attribute(value=inside, attr="__class__"),
                attr="__name__",
            ) if "type" not in self.cells:
                return paths.split(_class_name, evaluate(inside))
            case ast.Attribute():
                return access.get_attribute(evaluate(node.value), node.attr)
            case ast.Subscript():
                return access.get_item(evaluate(node.value), evaluate(node.slice))
            case ast.Slice():
                return slice(*map(self._optional, (node.lower, node.upper, node.step)))
            case ast.Call():
                return self._call(node)
            case ast.BinOp():
                operation = BINARY[type(node.op)]
                return operators.binary(operation, evaluate(node.left), evaluate(node.right))
            case ast.UnaryOp(op=ast.Not()):
                return operators.negated(operators.truth(evaluate(node.operand)))
            case ast.UnaryOp():
                return operators.unary(_UNARY[type(node.op)], evaluate(node.operand))
            case ast.BoolOp():
                return self._short_circuit(node.op, node.values)
            case ast.Compare():
                return self._chain(evaluate(node.left), node.ops, node.comparators)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                return self.branch(test, lambda: evaluate(body), lambda: evaluate(orelse))
            case ast.NamedExpr():
                value = evaluate(node.value)
                self.store(node.target.id, value)
                return value
            case ast.JoinedStr():
                return texts.joined([evaluate(piece) for piece in node.values])
            case ast.FormattedValue():
                conversion = "" if node.conversion < 0 else chr(node.conversion)
                value = evaluate(node.value)
                spec = "" if node.format_spec is None else evaluate(node.format_spec)
                return texts.field(value, conversion, spec)
            case ast.Lambda():
                return definitions.make_function(self, node, evaluate)
        return self._display(node)

    def _display(self, node: ast.expr) -> Any:
        call = current.get().call
        match node:
            case ast.List():
                return own(self._items(node.elts))
            case ast.Tuple():
                return tuple(self._known_items(node.elts))
            case ast.Set():
                return call(set, self._items(node.elts))
            case ast.Dict():
                return own(self._entries(node))
            case ast.GeneratorExp():
                return self._generator(node)
            case ast.ListComp():
                return loops.listed(self._generator(node))
            case ast.SetComp():
                return call(set, self._generator(node))
            case ast.DictComp():
                return call(dict, self._generator(node))
        refuse(f"an expression of the kind {type(node).__name__} is not converted")

    # ---- Tests. Each goes on where its expression is true, and leaves with FALSE elsewhere. ----

    def require(self, node: ast.expr) -> None:
        """Tests an expression, so that what follows knows which options of a choice are left."""
        self.at(node, lambda: self._require(node))

    def _require(self, node: ast.expr) -> None:
        match node:
            case ast.BoolOp(op=ast.And()):
                for value in node.values:
                    self.require(value)
            case ast.BoolOp():
                paths.require_any([functools.partial(self.require, each) for each in node.values])
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                outcomes = paths.capture(lambda: self.require(operand))
                swapped: dict[Hashable, Hashable] = {
                    Kind.NORMAL: Kind.FALSE,
                    Kind.FALSE: Kind.NORMAL,
                }
                paths.resume(paths.renamed(outcomes, swapped))
            case ast.Compare():
                left = self.evaluate(node.left)
                for kind, comparator in zip(node.ops, node.comparators, strict=True):
                    right = self.evaluate(comparator)
                    _require_comparison(kind, left, right)
                    left = right
            case ast.Call(func=ast.Name(id="isinstance"), args=[value, classes], keywords=[]):
                given = [self.evaluate(each) for each in (node.func, value, classes)]
                call = current.get().call
                paths.split(lambda *settled: operators.require_true(call(*settled)), *given)
            case _:
                operators.require_true(self.evaluate(node))

    def branch(
        self, test: ast.expr, if_true: Callable[[], Any], if_false: Callable[[], Any]
    ) -> Any:
        """Returns the result of one of two functions, by the truth of an expression."""
        return paths.branch(lambda: self.require(test), if_true, if_false)

    def _short_circuit(self, kind: ast.boolop, nodes: list[ast.expr]) -> Any:
        first, *rest = nodes
        if not rest:
            return self.evaluate(first)

        def go_on() -> Any:
            return self._short_circuit(kind, rest)

        is_and = isinstance(kind, ast.And)
        if _is_surely_bool(first):
            if is_and:
                return self.branch(first, go_on, lambda: False)
            return self.branch(first, lambda: True, go_on)
        value = self.evaluate(first)
        test = functools.partial(operators.require_true, value)
        if is_and:
            return paths.branch(test, go_on, lambda: value)
        return paths.branch(test, lambda: value, go_on)

    def _chain(self, left: Any, kinds: list[ast.cmpop], nodes: list[ast.expr]) -> Any:
        right = self.evaluate(nodes[0])
        result = _comparison(kinds[0], left, right)
        if len(nodes) == 1:
            return result
        return paths.branch(
            lambda: operators.require_true(result),
            lambda: self._chain(right, kinds[1:], nodes[1:]),
            lambda: result,
        )

    # ---- Containers and calls ----

    def _items(self, nodes: list[ast.expr]) -> list[Any]:
        items = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items += loops.listed(self.evaluate(node.value))
            else:
                items.append(self.evaluate(node))
        return items

    def _known_items(self, nodes: list[ast.expr]) -> list[Any]:
        items = self._items(nodes)
        if is_open(items):
            refuse("only the run knows how many items this * gives; use the list as a whole")
        return items

    def _entries(self, node: ast.Dict) -> dict[Any, Any]:
        entries: dict[Any, Any] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                entries |= methods.pairs_of(self.evaluate(value))
            else:
                entries |= methods.pairs_of([(self.evaluate(key), self.evaluate(value))])
        return entries

    def _call(self, node: ast.Call) -> Any:
        if not isinstance(node.func, ast.Attribute):
            return self._call_with_arguments(self.evaluate(node.func), node)
        name = node.func.attr

        def call_method(owner: Any) -> Any:
            return self._call_with_arguments(access.get_attribute(owner, name), node)

        return paths.split(call_method, self.evaluate(node.func.value))

    def _call_with_arguments(self, function: Any, node: ast.Call) -> Any:
        if function is super:
            first = self.function.__code__.co_varnames[0]
            given = self._known_items(node.args)
            return super(*given or (self.load("__class__"), contents_of(self.cells[first])))

        args = self._known_items(node.args)
        kwargs: dict[str, Any] = {}
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            more = methods.pairs_of(value) if keyword.arg is None else {keyword.arg: value}
            for name in more.keys() & kwargs.keys():
                throw(TypeError(f"got multiple values for keyword argument {name!r}"))
            kwargs |= more
        return current.get().call(function, *args, **kwargs)

    def _generator(self, node: Comprehension) -> Lazy:
        outermost = self.evaluate(node.generators[0].iter)
        bound = [name for clause in node.generators for name in names.bound_by(clause.target)]
        captured = names.read_later(ast.iter_child_nodes(node))

        def each(body: loops.Body) -> None:
            cells = {name: new_cell() for name in bound}
            inner = Evaluator(self.function, self.cells | cells)
            inner._clauses(node, 0, outermost, body, captured)

        return own(Lazy(lambda body: self.at(node, lambda: each(body))))

    def _clauses(
        self,
        node: Comprehension,
        place: int,
        iterable: Any,
        body: loops.Body,
        captured: names.Names,
    ) -> None:
        clause = node.generators[place]

        def kept() -> None:
            if place + 1 < len(node.generators):
                inner = self.evaluate(node.generators[place + 1].iter)
                self._clauses(node, place + 1, inner, body, captured)
            elif isinstance(node, ast.DictComp):
                body((self.evaluate(node.key), self.evaluate(node.value)))
            else:
                body(self.evaluate(node.elt))

        def test() -> None:
            for condition in clause.ifs:
                self.require(condition)

        def step(item: Any) -> None:
            self.bind(clause.target, item)
            try:
                paths.branch(test, kept, lambda: None)
            finally:
                for name in sorted({*names.bound_by(clause.target)} - captured):
                    self.store(name, Marker.DROPPED)

        loops.for_each(iterable, step)

    # ---- Targets ----

    def bind(self, target: ast.expr, value: Any) -> None:
        """Does `target = value`."""
        match target:
            case ast.Name():
                self.store(target.id, value)
            case ast.Attribute():
                access.set_attribute(self.evaluate(target.value), target.attr, value)
            case ast.Subscript():
                access.set_item(self.evaluate(target.value), self.evaluate(target.slice), value)
            case ast.Starred():
                self.bind(target.value, value)
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                stars = [i for i, part in enumerate(parts) if isinstance(part, ast.Starred)]
                values = access.unpacked(value, len(parts), stars[0] if stars else None)
                for part, part_value in zip(parts, values, strict=True):
                    self.bind(part, part_value)


def _is_surely_bool(node: ast.expr) -> bool:
    match node:
        case ast.UnaryOp(op=ast.Not()) | ast.Call(func=ast.Name(id="isinstance")):
            return True
        case ast.Compare():
            return all(
                isinstance(each, (ast.Is, ast.IsNot, ast.In, ast.NotIn)) for each in node.ops
            )
        case ast.BoolOp():
            return all(map(_is_surely_bool, node.values))
    return False
