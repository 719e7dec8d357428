"""Primitives, their rules, and `bind`, which applies one.

`bind` hands a primitive to the active interpreter. Under a trace, that records an equation.
Otherwise it is the evaluator, which computes the result at once.

The engine never frees a primitive, so it refers to a `Prim` and its rules only weakly. Each
equation holds its `Prim`, which is therefore freed with the last program that uses it.
"""

from __future__ import annotations

from _contextvars import ContextVar
from _weakref import ref

from . import _core
from ._state.context import active_tags, context, sorted_tags
from ._state.errors import ArgumentTypeError, Error, UntraceableError, as_assertion
from ._state.trees import map_leaves
from ._state.types import Type, aval_of_type

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable
    from typing import Any, Literal

    from ._state.context import Context

    #: The name of one of the two functions of a `Rule`.
    Twin = Literal["synchronous", "asynchronous"]


class Rule:
    """A host primitive's function for one role, as sync and async twins. Either may be missing."""

    __slots__ = ("__weakref__", "asynchronous", "role", "synchronous", "tool")

    def __init__(self, role: int) -> None:
        self.role = role  #: One of `_core.RULE_IMPL` and the like.
        self.synchronous: Callable[..., Any] | None = None
        self.asynchronous: Callable[..., Any] | None = None
        #: For the rule that runs a tool: its `_ops.tool_call.ToolRunner`, which the driver uses.
        self.tool: Any = None

    def trace(self, tree: Any, params: dict[str, Any]) -> object:
        """Calls the rule for the engine, while that builds a program. Runs go by the driver."""
        if self.synchronous is None:
            raise TypeError("an async rule cannot be traced; set its sync twin too")
        if self.role == _core.RULE_ABSTRACT:
            tree = map_leaves(_aval_if_type, tree)
        return self.synchronous(tree, **params)


def _aval_if_type(leaf: object) -> object:
    return aval_of_type(leaf) if isinstance(leaf, Type) else leaf


# These may fail or may be the first to give an optional, which `_state.traps` wants to know.
_TRAPPING_PRIMITIVES = ("lm_call", "parse", "extract", "switch")


class Prim:
    """A primitive operation: what one equation of a program applies.

    `Prim(name)` makes a new one. Give it its behaviour through the registries of rules, such as
    `impl_rules` and `abstract_rules`. A saved program finds it by its `name`, which must be a text
    that is not empty, or `TypeError` is raised.
    """

    __slots__ = (
        "__weakref__",
        "_flags",
        "_is_built_in",
        "_may_trap",
        "_reference",
        "_rules",
        "name",
    )

    def __init__(self, name: str) -> None:
        if not isinstance(name, str) or not name:
            raise ArgumentTypeError(f"a primitive's name must be a text, not {name!r}")
        reference = _core.prim_new(name)
        self._stand_for(reference, is_built_in=False)
        # The callback may come at exit, when this module's globals are gone.
        forget = _host_prims.pop
        _host_prims[reference] = ref(self, lambda _: forget(reference))
        _core.prim_set_owner(reference, _host_prims[reference])
        _newest_by_name[self.name] = self

    def _stand_for(self, reference: _core.Reference, *, is_built_in: bool) -> None:
        self.name = _core.prim_name(reference)
        self._reference = reference
        self._is_built_in = is_built_in
        self._may_trap = not is_built_in or self.name in _TRAPPING_PRIMITIVES
        self._flags = 0
        self._rules: dict[int, Rule] = {}

    def _rule(self, role: int) -> Rule:
        """Returns the rule for a role. From the first call on, the engine counts it as set."""
        if self._is_built_in:
            raise NotImplementedError(f"the built-in primitive {self.name} has its rules in C")
        if role not in self._rules:
            self._rules[role] = Rule(role)
            _core.prim_set_rule(self._reference, role, ref(self._rules[role]))
        return self._rules[role]

    def _add_flags(self, flags: int) -> None:
        _core.prim_set_flag(self._reference, flags)
        self._flags |= flags

    def bind(self, tree: Any, /, **params: Any) -> Any:
        """Applies the primitive to a tree of values, and returns the result.

        Under a trace it records an equation, and otherwise it computes at once. `params` are
        static, and each rule gets them as keywords.
        """
        return bind(self, tree, params)

    async def abind(self, tree: Any, /, **params: Any) -> Any:
        """Does what `bind` does, as a coroutine that does not block the event loop."""
        return await active_interpreter.get().ainterpret(self, tree, **params)

    def __repr__(self) -> str:
        return self.name


# The one `Prim` for each of the engine's primitives, so that they can be compared with `is`.
_host_prims: dict[_core.Reference, ref[Prim]] = {}
_other_prims: dict[_core.Reference, Prim] = {}
_built_ins_by_name: dict[str, Prim] = {}

# These stay alive, because a program that is loaded finds them by their names.
_newest_by_name: dict[str, Prim] = {}


def prim_for(reference: _core.Reference) -> Prim:
    """Returns the `Prim` for one of the engine's primitives."""
    weak = _host_prims.get(reference)
    known = _other_prims.get(reference) if weak is None else weak()
    if known is not None:
        return known

    prim = object.__new__(Prim)
    prim._stand_for(reference, is_built_in=True)
    return _other_prims.setdefault(reference, prim)  # Another thread may have come first.


def built_in(name: str) -> Prim:
    """Returns the built-in primitive of that name, which must exist."""
    if name not in _built_ins_by_name:
        reference = _core.prim_find(name)
        assert reference is not None, name
        _built_ins_by_name[name] = prim_for(reference)
    return _built_ins_by_name[name]


checkpoint_p = built_in("checkpoint")
factor_p = built_in("factor")


# autoform has these too, and fails an assertion if one is given operands that do not suit it.
_ASSERTING_PRIMITIVES = ("concat", "match", "lm_call", "switch", "while_loop", "fixpoint", "factor")


def _is_traced_value(leaf: object) -> bool:
    return _core.is_traced(leaf) and not _core.is_program(leaf)


def refusal_by(prim: Prim, params: dict[str, Any], error: Error) -> BaseException:
    """Returns the exception to raise when the engine has refused a primitive's operands."""
    if prim._is_built_in and prim.name in _ASSERTING_PRIMITIVES:
        return as_assertion(error)
    if any(_is_traced_value(leaf) for leaf in _core.leaves(params)):
        return as_assertion(error)
    return error


class Interpreter:
    """Sees each primitive that is bound or run inside a `using_interpreter` block.

    A subclass defines `interpret`. What it does not answer itself, it passes on to the interpreter
    that was active before it, which `active_interpreter.get()` gives.
    """

    def interpret(self, prim: Prim, in_tree: Any, /, **params: Any) -> Any:
        """Returns the result of a primitive on a tree of values, with its static params."""
        raise NotImplementedError

    async def ainterpret(self, prim: Prim, in_tree: Any, /, **params: Any) -> Any:
        """Stands in for `interpret` under `acall` and `abind`. By default it calls that."""
        return self.interpret(prim, in_tree, **params)


class Evaluator(Interpreter):
    """The interpreter that is active outside any trace, which computes each primitive at once."""

    # These run a primitive as a program of one equation. The driver installs them.
    run: Callable[[Prim, Any, dict[str, Any]], Any]
    arun: Callable[[Prim, Any, dict[str, Any]], Awaitable[Any]]

    def interpret(self, prim: Prim, in_tree: Any, /, **params: Any) -> Any:
        result = _compute_without_run(prim, in_tree, params)
        if result is not _core.MISSING:
            return result

        implementation = _plain_implementation(prim)
        if implementation is not None:
            return implementation(in_tree, **params)
        return self.run(prim, in_tree, params)

    async def ainterpret(self, prim: Prim, in_tree: Any, /, **params: Any) -> Any:
        result = _compute_without_run(prim, in_tree, params)
        if result is not _core.MISSING:
            return result
        return await self.arun(prim, in_tree, params)


def _compute_without_run(prim: Prim, tree: Any, params: dict[str, Any]) -> Any:
    """Returns the result of a built-in primitive that needs no run, or else `_core.MISSING`."""
    now = context.get()
    refuse_traced_while_folding(now, (tree, params))
    if not prim._is_built_in:
        return _core.MISSING
    if prim is checkpoint_p and now.watchers:
        return _core.MISSING
    try:
        return _core.prim_compute(prim._reference, tree, params)
    except Error as error:
        raise refusal_by(prim, params, error) from None


def _plain_implementation(prim: Prim) -> Callable[..., Any] | None:
    """Returns a primitive's sync rule, unless a tool's journal or a memo calls for a run."""
    rule = prim._rules.get(_core.RULE_IMPL)
    if rule is None or rule.tool is not None or context.get().memo is not None:
        return None
    return rule.synchronous


def refuse_traced_while_folding(now: Context, tree: Any) -> None:
    """Raises if a `fold` block is about to compute with a traced value."""
    if now.folding and _core.is_traced(tree):
        raise UntraceableError("fold() computes while tracing, so it cannot use a traced value")


evaluator = Evaluator()

#: The interpreter that gets each primitive that is bound.
active_interpreter: ContextVar[Interpreter] = ContextVar("active_interpreter", default=evaluator)


def _import_check_for_traps(prim: Prim, params: dict[str, Any], result: Any) -> None:
    """Puts the real function in its own place, since an import at each call would be slow."""
    global _check_for_traps
    from ._state.traps import check_equation

    _check_for_traps = check_equation
    check_equation(prim, params, result)


_check_for_traps: Callable[[Any, dict[str, Any], Any], None] = _import_check_for_traps


# Python makes a new object for each call of a method of an imported name, and these save that.
_get_context = context.get
_get_tags = active_tags.get


def bind(prim: Prim, tree: Any, params: dict[str, Any]) -> Any:
    """Applies a primitive to a tree through the active interpreter, and returns the result."""
    interpreter: Any = active_interpreter.get()
    now = _get_context()
    tracing = now.tracing
    if tracing is None:
        return interpreter.interpret(prim, tree, **params)

    # Nearly every equation is recorded here, by the shortest way.
    if interpreter is tracing and now.memo is None and not now.watchers:
        tags = sorted_tags() if _get_tags() else None
        try:
            result = _core.builder_bind(tracing.builder, prim._reference, tree, params, tags, None)
        except Error as error:
            raise refusal_by(prim, params, error) from None
        if prim._may_trap:
            _check_for_traps(prim, params, result)
        return result

    # A user's interpreter may pass the primitive on. The equation must then get the line that has
    # bound it, and not the interpreter's, so that line is found before the interpreter is called.
    outer_line = tracing.bound_at
    tracing.bound_at = _core.current_user_line()
    try:
        return interpreter.interpret(prim, tree, **params)
    finally:
        tracing.bound_at = outer_line


def apply(name: str, *operands: Any, **params: Any) -> Any:
    """Applies the built-in primitive of that name to a tuple of operands."""
    prim = _built_ins_by_name.get(name) or built_in(name)
    return bind(prim, operands, params)
