"""Programs: tracing one, looking into it, saving it and calling it."""

from __future__ import annotations

import os

from . import _core, _types
from ._binding import Prim, Tracing, bind, context, entered, prim_at
from ._contexts import tag
from ._values import Tracer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator, Hashable, Iterable
    from typing import Any, Literal

    from ._runtime import Runtime


class IRVar(_core.Handle):
    """A variable of a program. Those of one program are told apart by `id`."""

    __slots__ = ()

    @property
    def id(self) -> int:
        """Its number within its program."""
        return int(_core.number(self))

    @property
    def aval(self) -> _types.AVal:
        """What is known of its values."""
        return _types.aval_of(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IRVar) and self.id == other.id

    def __hash__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        return f"IRVar({self.id}: {_core.type_of(self)!r})"


class IREqn:
    """One step of a program: a primitive, its operands and its results."""

    __slots__ = ("_address", "_owner")

    def __init__(self, address: int, owner: _core.Handle) -> None:
        self._address, self._owner = address, owner

    @property
    def prim(self) -> Prim:
        """Its primitive."""
        return prim_at(_core.eqn_prim(self._address))

    primitive = prim

    @property
    def in_ir_tree(self) -> Any:
        """Its operands: a tree of variables and constants."""
        return _core.eqn_inputs(self._address)

    @property
    def out_ir_tree(self) -> Any:
        """Its results: a tree of variables."""
        return _core.eqn_outputs(self._address)

    @property
    def invars(self) -> list[Any]:
        """Its operands, flat, and then the values that its sub-programs close over."""
        return list(_core.eqn_operands(self._address))

    @property
    def outvars(self) -> list[IRVar]:
        """Its results, flat."""
        return list(_core.leaves(self.out_ir_tree))

    @property
    def params(self) -> dict[str, Any]:
        """Its static parameters, sub-programs included."""
        return dict(_core.eqn_params(self._address))

    @property
    def tags(self) -> frozenset[Hashable]:
        """The tags that were active when it was traced."""
        return frozenset(_core.eqn_tags(self._address))

    @property
    def source(self) -> str | None:
        """Where it was traced, as "file:line"."""
        source: str | None = _core.eqn_source(self._address)
        return source

    def arguments(self, invals: Iterable[Any]) -> tuple[Any, dict[str, Any]]:
        """From values for `invars`, the tree and the params that `bind` takes."""
        tree, params = _core.eqn_arguments(self._address, list(invals))
        return tree, params

    def bind(self, in_tree: Any, /, **params: Any) -> Any:
        """Applies its primitive, under its tags."""
        with tag(*self.tags):
            return bind(self.prim, in_tree, params)

    async def abind(self, in_tree: Any, /, **params: Any) -> Any:
        """Like `bind`, without blocking the event loop."""
        with tag(*self.tags):
            return await self.prim.abind(in_tree, **params)

    def __repr__(self) -> str:
        return f"{self.out_ir_tree} = {self.prim}({self.in_ir_tree!r})"


class IR(_core.Handle):
    """A traced program. It never changes, and threads may share it."""

    __slots__ = ()

    def call(
        self,
        *args: Any,
        runtime: Runtime | None = None,
        timeout: float | None = None,
        on_error: Literal["raise", "keep"] = "raise",
    ) -> Any:
        """Runs the program, or under a trace inlines it. Model calls are concurrent.

        With `on_error="keep"`, a failed row of a batch holds its exception and the others finish.
        After `timeout` seconds, the calls are stopped and `TimeoutError` is raised.
        """
        if tracing := context.get().tracing:
            return tracing.inline(self, args)
        from ._driver import Run

        return Run(self, args, runtime, on_error).call(timeout)

    async def acall(
        self,
        *args: Any,
        runtime: Runtime | None = None,
        timeout: float | None = None,
        on_error: Literal["raise", "keep"] = "raise",
    ) -> Any:
        """Like `call`, without blocking the event loop. Cancelling the task stops its calls."""
        if tracing := context.get().tracing:
            return tracing.inline(self, args)
        from ._driver import Run

        return await Run(self, args, runtime, on_error).acall(timeout)

    def walk(self, *args: Any) -> Generator[tuple[IREqn | None, Any], Any, None]:
        """Yields each equation with its operands' values, and is sent its result. It ends by
        yielding `(None, result)`. A batch is walked by equation and then by row."""
        from ._walk import walk

        return walk(self, args)

    @property
    def in_ir_tree(self) -> tuple[Any, ...]:
        """Its arguments: trees of variables and static values."""
        return tuple(_core.ir_inputs(self))

    @property
    def out_ir_tree(self) -> Any:
        """Its result: a tree of variables and constants."""
        return _core.ir_outputs(self)

    @property
    def ir_eqns(self) -> tuple[IREqn, ...]:
        """Its equations, in order."""
        return tuple(IREqn(*_core.ir_eqn(self, i)) for i in range(_core.ir_size(self)))

    @property
    def invars(self) -> list[IRVar]:
        """Its arguments' variables, flat, and then those of its params and closed-over values."""
        return list(_core.ir_flat(self)[0])

    @property
    def outvars(self) -> list[Any]:
        """Its outputs, flat: variables and constants."""
        return list(_core.ir_flat(self)[2])

    @property
    def names(self) -> tuple[str, ...]:
        """The names of its arguments, to which a data set's columns bind."""
        return tuple(_core.ir_names(self))

    @property
    def params(self) -> dict[str, Any]:
        """The value of each param, by name."""
        return dict(_core.ir_params(self))

    def with_params(self, values: dict[str, Any] | None = None, /, **more: Any) -> IR:
        """The same program with other values for some params, or with examples for its calls."""
        changed: IR = _core.with_params(self, {**(values or {}), **more})
        return changed

    def with_model(self, new: str, /, *, old: str | None = None) -> IR:
        """The same program, asking the model `new` instead of `old`, or instead of any."""
        changed: IR = _core.replace_model(self, old, new)
        return changed

    def retrace(self, function: Callable[..., Any], /) -> IR:
        """Traces another function on arguments with this program's names, trees and types."""
        examples = self.in_ir_tree
        static = _types.tree_map(lambda leaf: not isinstance(leaf, IRVar), examples)
        return build(function, examples, list(self.names), static)

    def verify(self) -> None:
        """Raises unless each equation's types agree with its primitive's."""
        _core.ir_verify(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the text that `print` shows, whole or not at all."""
        _core.save(self, os.fsdecode(path))

    def dot(self) -> str:
        """A drawing of it, in Graphviz's language."""
        return str(_core.ir_dot(self))

    def __repr__(self) -> str:
        return str(_core.ir_print(self)).rstrip()

    def __reduce__(self) -> tuple[Any, ...]:
        self.save(os.devnull)  # which refuses what would not read back as it is
        return loads, (repr(self),)


def load(path: str | os.PathLike[str]) -> IR:
    """Reads a saved program. That runs no code; define its tools and host primitives first."""
    ir: IR = _core.load(os.fsdecode(path))
    return ir


def loads(text: str) -> IR:
    """Reads a program from its text."""
    ir: IR = _core.parse(text)
    return ir


def param(name: str, default: Any) -> Any:
    """A named input with a default, outside the arguments: a prompt that feedback can reach."""
    if not isinstance(name, str) or not name or "\0" in name:
        raise TypeError(f"a param's name must be a text, not {name!r}")
    tracing = context.get().tracing
    return _core.add_param(tracing.builder, name, default) if tracing else default


def _parameter_names(function: Any, count: int) -> list[str]:
    code = getattr(function, "__code__", None)
    if code and not hasattr(function, "__wrapped__"):
        names = list(code.co_varnames[hasattr(function, "__self__") : code.co_argcount])
    else:
        import inspect

        try:
            parameters = inspect.signature(function).parameters.values()
            names = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
        except (TypeError, ValueError):
            names = []
    return (names + [f"arg{i + 1}" for i in range(len(names), count)])[:count]


def build(
    function: Callable[..., Any],
    examples: tuple[Any, ...],
    names: list[str] | None = None,
    static: Any = False,
) -> IR:
    """Traces a function on examples, whose leaves may be values, traced values or types."""
    builder = _core.builder_new()
    flags = static if isinstance(static, (tuple, list)) else [static] * len(examples)
    if len(flags) != len(examples):
        raise ValueError(f"static has {len(flags)} flags for {len(examples)} arguments")
    result = None
    try:
        args = [
            _core.add_input(builder, names and names[i], example, flags[i])
            for i, example in enumerate(examples)
        ]
        with entered(Tracing(builder)):
            result = function(*args)
    finally:
        ir: IR = _core.finish(builder, result)
    return ir


def trace(func: Callable[..., Any], /, *, static: Any = False) -> Callable[..., IR]:
    """Gives a function that takes example arguments, and traces `func` on them into an IR.

    Only the examples' types and trees count. Where `static` (a bool, or a tuple with a prefix tree
    of bools for each argument) is true, `func` gets the example itself, and so must every call.
    """
    if not callable(func):
        raise TypeError(f"trace takes a function, not {func!r}")

    def checked(*args: Any) -> Any:
        for leaf in _core.leaves(args):
            if isinstance(leaf, Tracer) and _core.tag(leaf) == _types.HOST:
                _types.avalof(leaf)
        result = func(*args)
        if type(result).__name__ == "coroutine":
            result.close()
            raise TypeError("trace takes a plain function; run its IR with acall")
        return result

    def tracer(*examples: Any) -> IR:
        return build(checked, examples, _parameter_names(func, len(examples)), static)

    return tracer
