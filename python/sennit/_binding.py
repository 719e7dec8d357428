"""`bind`: a primitive is recorded under a trace, and otherwise computed at once."""

from __future__ import annotations

from contextvars import ContextVar

from . import _core
from ._errors import UntraceableError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable
    from typing import Any, Generic, TypeVar

    from ._contexts import Watcher

    T = TypeVar("T")

IMPL, ABSTRACT, BATCH, PUSH, PULL_FWD, PULL_BWD = range(6)  # sn_rule
CUSTOM, KEPT, NO_MEMO, TOOL, ACTS = 1, 2, 4, 8, 16  # sn_prim_flag


class Rule:
    """A host primitive's function for one role. Either twin may be missing."""

    __slots__ = ("asynchronous", "role", "synchronous", "tool")

    def __init__(self, role: int) -> None:
        self.role = role
        self.synchronous: Callable[..., Any] | None = None
        self.asynchronous: Callable[..., Any] | None = None
        self.tool: Any = None

    def __call__(self, tree: Any, params: dict[str, Any]) -> object:
        """The engine calls this while it traces."""
        if self.synchronous is None:
            raise TypeError("an async rule cannot be traced; set its sync twin too")
        if self.role == ABSTRACT:
            from ._types import Type, aval_of, tree_map

            tree = tree_map(lambda leaf: aval_of(leaf) if isinstance(leaf, Type) else leaf, tree)
        return self.synchronous(tree, **params)


class Prim:
    """A primitive operation. Give a new one its behaviour through the registries of rules."""

    __slots__ = ("_address", "_flags", "_rules", "name")

    def __init__(self, name: str) -> None:
        if not isinstance(name, str) or not name:
            raise TypeError(f"a primitive's name must be a text, not {name!r}")
        self._adopt(_core.prim_new(name), {})

    def _adopt(self, address: int, rules: dict[int, Rule] | None) -> Prim:
        self._address, self._flags, self._rules = address, 0, rules
        self.name: str = _core.prim_name(address)
        return _prims.setdefault(address, self)

    def _rule(self, role: int) -> Rule:
        if self._rules is None:
            raise NotImplementedError(f"the built-in primitive {self.name} has its rules in C")
        if role not in self._rules:
            self._rules[role] = Rule(role)
            _core.set_rule(self._address, role, self._rules[role])
        return self._rules[role]

    def _mark(self, flag: int) -> Prim:
        _core.set_flag(self._address, flag)
        self._flags |= flag
        return self

    def bind(self, tree: Any, /, **params: Any) -> Any:
        """Applies the primitive to a tree of values."""
        return bind(self, tree, params)

    async def abind(self, tree: Any, /, **params: Any) -> Any:
        """Like `bind`, without blocking the event loop."""
        return await active_interpreter.get().ainterpret(self, tree, **params)

    def __repr__(self) -> str:
        return self.name


_prims: dict[int, Prim] = {}


def prim_at(address: int) -> Prim:
    return _prims.get(address) or object.__new__(Prim)._adopt(address, None)


def built_in(name: str) -> Prim:
    return prim_at(_core.prim_find(name))


checkpoint_p, factor_p = built_in("checkpoint"), built_in("factor")


class Context:
    """What the `with` blocks around a call have set. It never changes."""

    tracing: Tracing | None = None
    folding = serial = False
    runtime: _core.Handle | None = None
    memo: _core.Handle | None = None
    watchers: tuple[Watcher, ...] = ()
    # Inside host code that a run has called
    parent: _core.Handle | None = None
    turn: Any = None
    inherited_flags = 0
    sightings: dict[Watcher, list[Any]] = {}  # noqa: RUF012

    def but(self, **changes: object) -> Context:
        changed = Context()
        changed.__dict__ = self.__dict__ | changes
        return changed


class Interpreter:
    """Sees each primitive that is bound. A subclass passes on what it does not answer itself, to
    the interpreter that was active before it."""

    def interpret(self, prim: Prim, in_tree: Any, /, **params: Any) -> Any:
        """Gives the result of a primitive on a tree."""
        raise NotImplementedError

    async def ainterpret(self, prim: Prim, in_tree: Any, /, **params: Any) -> Any:
        """The same, under `acall`."""
        return self.interpret(prim, in_tree, **params)


class Evaluator(Interpreter):
    def interpret(self, prim: Prim, in_tree: Any, /, **params: Any) -> Any:
        if found := self.at_once(prim, in_tree, params):
            return found[0]
        rule = prim._rules and prim._rules.get(IMPL)
        if rule and rule.synchronous and not rule.tool and not context.get().memo:
            return rule.synchronous(in_tree, **params)
        from ._driver import run_primitive

        return run_primitive(prim, in_tree, params).call()

    async def ainterpret(self, prim: Prim, in_tree: Any, /, **params: Any) -> Any:
        if found := self.at_once(prim, in_tree, params):
            return found[0]
        from ._driver import run_primitive

        return await run_primitive(prim, in_tree, params).acall()

    def at_once(self, prim: Prim, tree: Any, params: dict[str, Any]) -> tuple[Any, ...]:
        """A tuple of the result, unless it needs a run."""
        now = context.get()
        refuse_folded(now, tree)
        if prim._rules is not None or (prim is checkpoint_p and now.watchers):
            return ()
        found: tuple[Any, ...] = _core.compute(prim._address, tree, params)
        return found


def refuse_folded(now: Context, tree: Any) -> None:
    if now.folding and _core.is_traced(tree):
        raise UntraceableError("fold() computes while tracing, so it cannot use a traced value")


class Tracing(Interpreter):
    def __init__(self, builder: _core.Handle) -> None:
        self.builder = builder
        self.memos: dict[object, _core.Handle] = {}

    def interpret(self, prim: Prim, in_tree: Any, /, **params: Any) -> Any:
        now = context.get()
        for watcher in reversed(now.watchers) if prim is checkpoint_p else ():
            if found := watcher.replacement(params):
                return found[0]
        if not now.memo or prim in (checkpoint_p, factor_p) or prim._flags & NO_MEMO:
            return _core.bind(self.builder, _tags(), prim._address, in_tree, params)
        key = self.memos.setdefault(now.memo, _core.memo_new()), prim._address, in_tree, params
        if found := _core.memo_get(*key):
            return found[0]
        result = _core.bind(self.builder, _tags(), prim._address, in_tree, params)
        _core.memo_put(*key, result)
        return result

    def inline(self, ir: _core.Handle, args: tuple[Any, ...]) -> Any:
        now = context.get()
        if active_interpreter.get() is self and not now.memo and not now.watchers:
            return _core.inline(self.builder, _tags(), ir, args)
        return self.replay(ir, args, lambda eqn, tree, params: eqn.bind(tree, **params))

    def replay(self, ir: Any, args: tuple[Any, ...], answer: Callable[..., Any]) -> Any:
        """Inlines a program, with `answer(eqn, tree, params)` for each equation's result."""
        from ._program import IREqn

        def handle(invocation: Any, _: object) -> tuple[None, list[Any]]:
            eqn = IREqn(*invocation[1])
            result = answer(eqn, *eqn.arguments(invocation[2]))
            return None, _core.flatten_as(_core.shape(eqn.out_ir_tree), result)

        return _core.interpret(self.builder, (handle,), None, ir, args)[0]


evaluator = Evaluator()
active_interpreter: ContextVar[Interpreter] = ContextVar("active_interpreter", default=evaluator)
active_tags: ContextVar[frozenset[Hashable]] = ContextVar("active_tags", default=frozenset())
active_client: ContextVar[Any] = ContextVar("active_client", default=None)
context: ContextVar[Context] = ContextVar("sennit", default=Context())  # noqa: B039


def _tags() -> tuple[Hashable, ...]:
    tags = active_tags.get()
    return tuple(sorted(tags, key=repr)) if tags else ()


def bind(prim: Prim, tree: Any, params: dict[str, Any]) -> Any:
    top, now = active_interpreter.get(), context.get()
    if top is now.tracing and not now.memo and not now.watchers:
        return _core.bind(now.tracing.builder, _tags(), prim._address, tree, params)
    return top.interpret(prim, tree, **params)


if not TYPE_CHECKING:
    Generic, T = type("Generic", (), {"__class_getitem__": classmethod(lambda cls, _: cls)}), None


class Block(Generic[T]):
    """A `with` block that sets context variables, each from what it was at the block's start."""

    def __init__(self, given: T, *changes: tuple[ContextVar[Any], Callable[[Any], Any]]) -> None:
        self.given, self.changes = given, changes
        self.tokens: list[Any] = []

    def __enter__(self) -> T:
        self.tokens.append([var.set(change(var.get())) for var, change in self.changes])
        return self.given

    def __exit__(self, *_: object) -> None:
        for token in self.tokens.pop():
            token.var.reset(token)


def entered(tracing: Tracing) -> Block[Tracing]:
    return Block(
        tracing,
        (active_interpreter, lambda _: tracing),
        (context, lambda now: now.but(tracing=tracing, folding=False, watchers=(), memo=None)),
    )
