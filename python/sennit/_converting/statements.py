"""Runs the statements of a converted function, under the trace that is in progress."""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
from collections.abc import Callable, Hashable
from types import CodeType, FunctionType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from .._state.blocks import Block, RoutingBlock
from . import access, definitions, failures, loops, names, operators, paths, patterns, source
from .expressions import BINARY, Evaluator
from .failures import plainly, throw
from .paths import Ending, Kind
from .state import IN_REGION, current, forget, new_cell, own, pushed, will_change
from .values import Marker, contents_of, holds_traced, refuse


class Parsed(NamedTuple):
    """What is known of a function's source."""

    node: source.Definition
    variables: names.Variables


class _Loop(NamedTuple):
    """The kinds with which `break` and `continue` leave the body of one loop."""

    broken: Hashable
    continued: Hashable


_parsed: WeakKeyDictionary[CodeType, tuple[str, Parsed]] = WeakKeyDictionary()


def parse(code: CodeType, module_globals: dict[str, Any]) -> Parsed:
    """Returns what is known of some code's source, or raises `NoSourceError`."""
    # Equal code may be in two files.
    if code not in _parsed or _parsed[code][0] != code.co_filename:
        node = source.definition_of(code, module_globals)
        _parsed[code] = (code.co_filename, Parsed(node, names.Variables(node)))
    return _parsed[code][1]


def _bound_arguments(function: FunctionType, args: Any, kwargs: Any) -> dict[str, Any]:
    # A copy has none of the attributes by which `inspect` would describe another function.
    bare = FunctionType(function.__code__, {}, None, function.__defaults__, function.__closure__)
    bare.__kwdefaults__ = function.__kwdefaults__
    signature = inspect.signature(bare)
    bound = plainly(signature.bind, *args, **kwargs)
    bound.apply_defaults()
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            own(bound.arguments[name])
    return dict(bound.arguments)


class Activation(Evaluator):
    """One call of a converted function."""

    def __init__(self, function: FunctionType, parsed: Parsed) -> None:
        closure = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        super().__init__(function, dict(closure))
        self._node, self._variables = parsed
        self._loops: list[_Loop] = []

    def run(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Returns the function's result."""
        arguments = _bound_arguments(self.function, args, kwargs)
        for name in sorted(self._variables.local):
            self.cells[name] = new_cell(arguments[name]) if name in arguments else new_cell()
        node = self._node

        def body() -> Any:
            try:
                if isinstance(node, ast.Lambda):
                    return self.evaluate(node.body)
                return self._block(node.body)
            finally:
                for name in self._variables.local - self._variables.captured:
                    forget(self.cells[name])

        return self.at(node, lambda: paths.catching(Kind.RETURN, body))

    def _drop_all_but(self, live: names.Names) -> None:
        for name in self._variables.local - live:
            if contents_of(self.cells[name]) is not Marker.DROPPED:
                self.store(name, Marker.DROPPED)

    def _block(self, body: list[ast.stmt]) -> None:
        def step(node: ast.stmt) -> None:
            self._drop_all_but(self._variables.live_before[node])
            self._execute(node)
            self._drop_all_but(self._variables.live_after[node])

        paths.in_sequence(
            functools.partial(self.at, node, functools.partial(step, node)) for node in body
        )

    def _execute(self, node: ast.stmt) -> None:
        match node:
            case ast.Expr():
                self.evaluate(node.value)
            case ast.Assign():
                value = self.evaluate(node.value)
                for target in node.targets:
                    self.bind(target, value)
            case ast.AnnAssign(value=ast.expr() as given):
                self.bind(node.target, self.evaluate(given))
            case ast.AugAssign():
                self._update(node)
            case ast.Delete():
                for target in node.targets:
                    self._delete(target)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._define(node)
            case ast.ClassDef() | ast.Import() | ast.ImportFrom():
                definitions.execute_plainly(self, node)
            case ast.Pass() | ast.Global() | ast.Nonlocal() | ast.AnnAssign():
                pass
            case _:
                self._control(node)

    def _control(self, node: ast.stmt) -> None:
        match node:
            case ast.If(test=test, body=body, orelse=orelse):
                self.branch(test, lambda: self._block(body), lambda: self._block(orelse))
            case ast.Match():
                self._match(self.evaluate(node.subject), node.cases)
            case ast.For() | ast.While():
                self._loop(node)
            case ast.Break():
                paths.leave(self._loops[-1].broken)
            case ast.Continue():
                paths.leave(self._loops[-1].continued)
            case ast.Return():
                paths.leave(Kind.RETURN, self._optional(node.value))
            case ast.Raise():
                self._raise(node)
            case ast.Assert():
                self._assert(node)
            case ast.Try():
                self._try(node)
            case ast.With():
                self._with(node.items, node.body)
            case _:
                refuse(f"a statement of the kind {type(node).__name__} is not converted")

    # ---- Assignments and definitions ----

    def _update(self, node: ast.AugAssign) -> None:
        def updated(old: Any) -> Any:
            return operators.in_place(BINARY[type(node.op)], old, self.evaluate(node.value))

        match node.target:
            case ast.Name(id=name):
                self.store(name, updated(self.load(name)))
            case ast.Attribute(value=value, attr=name):
                owner = self.evaluate(value)
                access.set_attribute(owner, name, updated(access.get_attribute(owner, name)))
            case ast.Subscript(value=value, slice=index):
                whole = self.evaluate(value)
                key = self.evaluate(index)
                access.replace_item(whole, key, updated(access.get_item(whole, key)))

    def _delete(self, target: ast.expr) -> None:
        match target:
            case ast.Name():
                self.load(target.id)
                self.store(target.id, Marker.UNBOUND)
            case ast.Subscript():
                access.delete_item(self.evaluate(target.value), self.evaluate(target.slice))
            case ast.Attribute():
                owner = self.evaluate(target.value)
                will_change(owner)
                plainly(delattr, owner, target.attr)
            case ast.Tuple() | ast.List():
                for part in target.elts:
                    self._delete(part)

    def _define(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        decorators = [self.evaluate(decorator) for decorator in node.decorator_list]
        function = definitions.make_function(self, node, self.evaluate)
        for decorator in reversed(decorators):
            function = current.get().call(decorator, function)
        self.store(node.name, function)

    # ---- Branches and loops ----

    def _match(self, subject: Any, cases: list[ast.match_case]) -> None:
        if not cases:
            return
        case = cases[0]

        def test() -> None:
            patterns.require_match(self, case.pattern, subject)
            if case.guard is not None:
                self.require(case.guard)

        paths.branch(test, lambda: self._block(case.body), lambda: self._match(subject, cases[1:]))

    def _loop(self, node: ast.For | ast.While) -> None:
        loop = _Loop(broken=object(), continued=object())

        def body() -> None:
            with pushed(self._loops, loop):
                paths.catching(loop.continued, lambda: self._block(node.body))
            self._drop_all_but(self._variables.live_between[node])

        def for_item(item: Any) -> None:
            assert isinstance(node, ast.For)
            self.bind(node.target, item)
            body()

        def whole() -> None:
            if isinstance(node, ast.For):
                loops.for_each(self.evaluate(node.iter), for_item)
            else:
                paths.catching(Kind.FALSE, lambda: self._while(node.test, body))
            self._block(node.orelse)
            self._drop_all_but(self._variables.live_after[node])

        paths.catching(loop.broken, whole)

    def _while(self, test: ast.expr, body: Callable[[], None]) -> None:
        """Steps are unrolled for as long as Python values alone say whether there is another."""
        forks = current.get().forks
        depth = len(forks)
        first: Callable[[], None] = functools.partial(self.require, test)
        second = body
        while len(forks) == depth:
            first()
            first, second = second, first

        def step() -> None:
            first()
            second()

        loops.repeat(step)

    # ---- Exceptions ----

    def _raise(self, node: ast.Raise) -> None:
        state = current.get()
        if node.exc is None:
            throw(state.handling[-1] if state.handling else RuntimeError("no exception to raise"))

        def instance(value: Any) -> Any:
            value = state.call(value) if isinstance(value, type) else value
            if not isinstance(value, (BaseException, failures.Failure)):
                return TypeError("exceptions must derive from BaseException")
            return value

        exception = paths.split(instance, self.evaluate(node.exc))
        self._optional(node.cause)
        throw(exception)

    def _assert(self, node: ast.Assert) -> None:
        def fail() -> None:
            args = [] if node.msg is None else [self.evaluate(node.msg)]
            throw(own(AssertionError(*args)))

        if __debug__:
            self.branch(node.test, lambda: None, fail)

    def _handle(self, exception: Any, handlers: list[ast.ExceptHandler]) -> None:
        if not handlers:
            failures.pass_on(exception)
        handler = handlers[0]

        def caught() -> None:
            if handler.name is not None:
                self.store(handler.name, exception)
            with pushed(current.get().handling, exception):
                self._block(handler.body)
            if handler.name is not None:
                self.store(handler.name, Marker.UNBOUND)

        classes = BaseException if handler.type is None else self.evaluate(handler.type)
        is_caught = failures.is_caught(exception, classes)
        paths.cond(is_caught, caught, lambda: self._handle(exception, handlers[1:]))

    def _try_and_handle(self, node: ast.Try) -> None:
        if not node.handlers:
            self._block(node.body)
            return
        outcomes = failures.watching(lambda: self._block(node.body))
        handlers: dict[Hashable, Callable[[Any], Any]] = {
            Kind.RAISE: lambda raised: paths.split(
                lambda x: self._handle(x, node.handlers), raised
            ),
            Kind.NORMAL: lambda _: self._block(node.orelse),
        }
        paths.resume(paths.on(outcomes, handlers))

    def _try(self, node: ast.Try) -> None:
        if not node.finalbody:
            self._try_and_handle(node)
            return

        def finish(ending: Ending) -> None:
            self._block(node.finalbody)
            if ending.kind is Kind.RAISE:
                throw(ending.value)
            paths.leave(ending.kind, ending.value)

        outcomes = failures.watching(lambda: self._try_and_handle(node))
        paths.resume(paths.dispatch(outcomes, finish))

    def _with(self, items: list[ast.withitem], body: list[ast.stmt]) -> None:
        if not items:
            self._block(body)
            return
        state = current.get()
        manager = self.evaluate(items[0].context_expr)

        def inside(value: Any) -> None:
            if items[0].optional_vars is not None:
                self.bind(items[0].optional_vars, value)
            self._with(items[1:], body)

        def suppress(exception: Any) -> None:
            is_caught = failures.is_caught(exception, vars(manager)["_exceptions"])
            paths.cond(is_caught, lambda: None, lambda: throw(exception))

        if isinstance(manager, contextlib.suppress):
            outcomes = failures.watching(lambda: inside(None))
            paths.resume(paths.on(outcomes, {Kind.RAISE: lambda x: paths.split(suppress, x)}))
            return

        # Any other block is entered and left once, now. That is right for those of sennit, and for
        # one that is over before any call is made, such as that of a file which is read.
        advice = "move it out of the function, or into a sennit.tool"
        is_sennits = isinstance(manager, Block) and not isinstance(manager, RoutingBlock)
        if not is_sennits and (state.regions or holds_traced(manager)):
            refuse(f"this `with` block cannot stand {IN_REGION}; {advice}")
        calls = state.fallible_calls
        outcomes = paths.Outcomes([Ending(Kind.NORMAL)])
        with manager as value:
            outcomes = paths.capture(lambda: inside(value))
        if not is_sennits and (state.fallible_calls > calls or outcomes.index is not None):
            refuse(f"this `with` block would not be open when the program runs; {advice}")
        if not is_sennits and Kind.RAISE in outcomes.kinds:
            refuse(f"this `with` block would not see the exception that is raised in it; {advice}")
        paths.resume(outcomes)
