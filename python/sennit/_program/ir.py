"""The class `IR`, and the ways to get one: tracing a function, and reading a program's text."""

from __future__ import annotations

import os

from .. import _core
from .._driver import Run, acomplete, complete
from .._state.context import context, sorted_tags
from .._state.errors import warn_user
from .._state.trees import map_leaves
from .._state.types import is_trace_type, refuse_untraceable, with_types_for_variables
from .._tracer import Tracer
from .tracing import Tracing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Sequence
    from typing import Any, Literal

    from .._driver.events import Event
    from .._driver.runtime import Runtime
    from .._state.context import Trace
    from .equation import IREqn
    from .readers import ResultReader
    from .variable import IRVar, Variables


def _warn_if_cheapened(changed: IR) -> None:
    if _core.has_stand_ins(changed):
        warn_user(
            "the program's stand-ins were certified before this change, so their promise no "
            "longer holds; cheapen the changed program anew"
        )


class IR(_core.Handle):
    """A traced program. `trace`, `load` and the transforms make one.

    It never changes, and threads may share it. Printing it shows its text, which `loads` reads.
    Only a classifier's weights are left out of that, so use `save` for a cheapened program.

    `IR(ir_eqns, in_ir_tree, out_ir_tree)` builds one from equations, which may be new or come from
    other programs. `in_ir_tree` is a tuple of the arguments, in which a leaf that is no variable is
    static. It raises a `sennit.Error` if a variable is defined twice or not before its use, or if
    an equation's types are wrong.
    """

    # Each is set when it is first needed.
    __slots__ = ("_equations", "_reader", "_variables")
    _equations: tuple[IREqn, ...]
    _reader: ResultReader
    _variables: Variables

    def __new__(cls, ir_eqns: Iterable[IREqn], in_ir_tree: tuple[Any, ...], out_ir_tree: Any) -> IR:
        from .assembly import assemble

        ir: IR = assemble(ir_eqns, in_ir_tree, out_ir_tree)
        return ir

    def __class_getitem__(cls, _: object) -> type:
        return cls

    def _get_variables(self) -> Variables:
        if not hasattr(self, "_variables"):
            from .variable import Variables

            # The variables get another handle of the program, since this one would make a cycle.
            (other_handle,) = _core.leaves(self)
            self._variables = Variables(other_handle)
        return self._variables

    def _read(self, result: Any) -> Any:
        """Returns a result with instances in place of the dates and the like that it holds."""
        reader: ResultReader | None = getattr(self, "_reader", None)
        return result if reader is None else reader.read(result)

    def _reading_like(self, original: IR, *, is_batch: bool = False) -> IR:
        """Has a new program read its results as the one that it was made from, and returns it."""
        if hasattr(original, "_reader"):
            self._reader = original._reader.batched() if is_batch else original._reader
        return self

    def call(
        self,
        *args: Any,
        runtime: Runtime | None = None,
        timeout: float | None = None,
        on_error: Literal["raise", "keep"] = "raise",
    ) -> Any:
        """Runs the program on `args` and returns its result. Under a trace, it inlines the program.

        Model calls are concurrent. They go to `runtime`, or by default to the active one. After
        `timeout` seconds, the calls are stopped and `TimeoutError` is raised.

        A failure is raised as a `sennit.Error`, and an exception of host code as itself. With
        `on_error="keep"`, a failed row of a batch holds its exception, and the other rows finish.
        """
        tracing = context.get().tracing
        if tracing is not None:
            return self._read(_inline(tracing, self, args))
        return complete(Run(self, args, runtime, on_error), timeout)

    async def acall(
        self,
        *args: Any,
        runtime: Runtime | None = None,
        timeout: float | None = None,
        on_error: Literal["raise", "keep"] = "raise",
    ) -> Any:
        """Does what `call` does, as a coroutine that does not block the event loop.

        Cancelling the task stops the program's calls.
        """
        tracing = context.get().tracing
        if tracing is not None:
            return self._read(_inline(tracing, self, args))
        return await acomplete(Run(self, args, runtime, on_error), timeout)

    def stream(
        self,
        *args: Any,
        runtime: Runtime | None = None,
        timeout: float | None = None,
        on_error: Literal["raise", "keep"] = "raise",
    ) -> Generator[Event, None, None]:
        """Does what `call` does, as a generator of the classes in `sennit.events`.

        It yields the text of each model call as it comes, and each tool's call and result. The last
        event is a `Result`. The run makes new calls only while you ask for an event, and closing
        the generator stops it. It raises `TypeError` under a trace.
        """
        from .._driver.streaming import run_with_events, stream

        return stream(run_with_events(self, args, runtime, on_error), timeout)

    def astream(
        self,
        *args: Any,
        runtime: Runtime | None = None,
        timeout: float | None = None,
        on_error: Literal["raise", "keep"] = "raise",
    ) -> AsyncGenerator[Event, None]:
        """Does what `stream` does, for `async for`, and does not block the event loop."""
        from .._driver.streaming import astream, run_with_events

        return astream(run_with_events(self, args, runtime, on_error), timeout)

    def walk(self, *args: Any) -> Generator[tuple[IREqn | None, Any], Any, None]:
        """Returns a generator that runs the program on `args`, with you answering each equation.

        It yields an equation and the tree of its operands' values, and is sent the result. It ends
        by yielding `(None, result)`. A batch is walked by equation and then by row.
        """
        from .walk import walk

        return walk(self, args)

    @property
    def in_ir_tree(self) -> tuple[Any, ...]:
        """The arguments, each as a tree of variables and static values."""
        arguments: tuple[Any, ...] = self._get_variables().show(_core.ir_inputs(self))
        return arguments

    @property
    def out_ir_tree(self) -> Any:
        """The result, as a tree of variables and constants."""
        return self._get_variables().show(_core.ir_outputs(self))

    @property
    def ir_eqns(self) -> tuple[IREqn, ...]:
        """The equations, in order."""
        if not hasattr(self, "_equations"):
            from .equation import HeldEquation

            variables = self._get_variables()
            held = (_core.ir_equation(self, i) for i in range(_core.ir_size(self)))
            self._equations = tuple(HeldEquation(*equation, variables) for equation in held)
        return self._equations

    @property
    def invars(self) -> list[IRVar]:
        """A flat list of the variables of the arguments, the params and the closed-over values."""
        variables = self._get_variables()
        return [variables.show_atom(hole) for hole in _core.ir_flat_inputs(self)]

    @property
    def outvars(self) -> list[Any]:
        """A flat list of the outputs, each a variable or a constant."""
        variables = self._get_variables()
        return [variables.show_atom(atom) for atom in _core.ir_flat_outputs(self)]

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the arguments, to which a data set's columns bind."""
        return _core.ir_names(self)

    @property
    def params(self) -> dict[str, Any]:
        """The value of each param, by name."""
        return _core.ir_params(self)

    def with_params(self, values: dict[str, Any] | None = None, /, **more: Any) -> IR:
        """Returns the same program with other values for some params, or examples for its calls.

        Give them by name, in the dict `values` or as keywords. An unknown name is refused, and so
        is a value outside its param's range.
        """
        changes = {**(values or {}), **more}
        for name, value in changes.items():
            # Converted code holds a member of an enum as its value.
            if is_member(value) and not is_member(self.params.get(name)):
                changes[name] = value.value
        changed = _core.ir_with_params(self, changes)._reading_like(self)
        if changes:
            _warn_if_cheapened(changed)
        return changed

    def with_model(self, new: str, /, *, old: str | None = None) -> IR:
        """Returns the same program, asking the model `new` instead of `old`, or instead of any."""
        changed = _core.replace_model(self, old, new)._reading_like(self)
        _warn_if_cheapened(changed)
        return changed

    def retrace(self, function: Callable[..., Any], /) -> IR:
        """Traces another function on arguments with this program's names, trees and types.

        It returns that function's program.
        """
        from .variable import IRVar

        examples = self.in_ir_tree
        static = map_leaves(lambda leaf: not isinstance(leaf, IRVar), examples)
        return build(function, examples, self.names, static)

    def verify(self) -> None:
        """Raises a `sennit.Error` unless each equation's types agree with its primitive's."""
        _core.ir_verify(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the program's text to a file, whole or not at all.

        It raises a `sennit.Error` if the program holds something that could not be read back.
        It warns if the program has validators, since it then runs only in Python.
        """
        _core.ir_save(self, os.fsdecode(path))
        validated = _validated_in(self)
        if validated:
            warn_user(
                f"this program needs Python to run the validators of {', '.join(validated)}; "
                "before sennit.load, give their schemas to sennit.register_schema"
            )

    def dot(self) -> str:
        """Returns a drawing of the program, in Graphviz's language."""
        return _core.ir_dot(self)

    def __eq__(self, other: object) -> bool:
        """A program that comes back from the engine, as in `IREqn.params`, is another object."""
        return isinstance(other, IR) and _core.equal(self, other)

    def __hash__(self) -> int:
        if _core.ir_size(self) == 0:
            return 0
        first_equation, _ = _core.ir_equation(self, 0)
        return hash(first_equation)

    def __repr__(self) -> str:
        return _core.ir_print(self).rstrip()

    def __reduce__(self) -> tuple[Any, ...]:
        return loads, (_core.ir_serialize(self),)


def _validated_in(ir: IR) -> list[str]:
    """Lists what a program's validators are for. `_ops.validation` names their primitives."""
    import re

    names = re.findall(r' = "host\.validate (.+?) #\w+"', _core.ir_print(ir))
    return list(dict.fromkeys(names))


def _inline(tracing: Trace, ir: IR, args: tuple[Any, ...]) -> Any:
    """Records a program's equations as if they were bound in the trace, and returns its result."""
    if tracing.is_unwatched():  # The engine can then copy them all at once.
        return _core.builder_inline(tracing.builder, ir, args, sorted_tags())

    from .replay import bind_again, replay

    return replay(tracing, ir, args, bind_again)


# ---- Reading ----


def load(path: str | os.PathLike[str]) -> IR:
    """Returns the program that `IR.save` has written to a file.

    Loading runs no code, so define the program's tools and host primitives first. It raises
    `OSError` if the file cannot be read, and `ValueError` for a mistake in its text.
    """
    ir: IR = _core.ir_load(os.fsdecode(path))
    return ir


def loads(text: str) -> IR:
    """Returns the program that a text describes, as `load` does for a file."""
    ir: IR = _core.ir_parse(text)
    return ir


# ---- Tracing ----


def is_member(value: Any) -> bool:
    """Tells whether a value is a member of an enum. One of flags may be a mix of members."""
    from enum import Enum, Flag

    return isinstance(value, Enum) and not isinstance(value, Flag)


def _range_of(name: str, default: Any, between: Any, choices: Any) -> dict[str, Any] | None:
    """Returns a param's range as the engine takes it. The engine checks what is in it."""
    if between is not None and choices is not None:
        raise TypeError(f"param {name}: give either between or choices")
    if between is not None:
        return {"between": between}
    if choices is None and is_member(default):
        choices = type(default)
    if choices is None:
        return None
    if isinstance(choices, (set, frozenset)):  # Its own order differs from run to run.
        return {"choices": sorted(choices, key=repr)}
    if isinstance(choices, (str, bytes)) or not hasattr(choices, "__iter__"):
        raise TypeError(f"param {name}: choices must be a list of values, not {choices!r}")
    return {"choices": list(choices)}


def param(
    name: str,
    default: Any,
    *,
    between: tuple[float, float] | None = None,
    choices: Iterable[Any] | None = None,
) -> Any:
    """Declares a named input with a default, outside the arguments, and returns its value.

    Use it for a prompt that feedback is to reach, or that `IR.with_params` or `optimize` is to
    change. Outside a trace, it returns `default`. It raises `TypeError` unless `name` is a text.

    For a threshold, a count, a model or the like, say which values it may have, and `optimize` will
    search them. `between` is the lowest and the highest number, which are whole numbers only if
    they and the default are ints. `choices` lists the values, by default an enum's members. Tracing
    raises `TypeError` or `ValueError` if the range makes no sense, or lacks the default.
    """
    if not isinstance(name, str) or not name or "\0" in name:
        raise TypeError(f"a param's name must be a text, not {name!r}")
    allowed = _range_of(name, default, between, choices)
    tracing = context.get().tracing
    if tracing is None:
        return default
    return _core.builder_param(tracing.builder, name, default, allowed)


def build(
    function: Callable[..., Any],
    examples: tuple[Any, ...],
    names: Sequence[str] | None = None,
    static: Any = False,
) -> IR:
    """Traces a function on examples, whose leaves may be values, variables or types."""
    if not isinstance(static, (tuple, list)):
        static = [static] * len(examples)
    if len(static) != len(examples):
        raise ValueError(f"static has {len(static)} flags for {len(examples)} arguments")

    builder = _core.builder_new()
    tracing = Tracing(builder)
    result = None
    try:
        args = []
        for i, example in enumerate(with_types_for_variables(examples)):
            name = None if names is None else names[i]
            args.append(_core.builder_input(builder, name, example, static[i]))
        with tracing:
            result = function(*args)
    finally:
        # The trace ends even if the function raises, so that its traced values are refused.
        ir: IR = _core.builder_finish(builder, result)
    if tracing.readers:
        from .readers import reader_for

        reader = reader_for(result, tracing.readers)
        if reader is not None:
            ir._reader = reader
    return ir


def _positional_parameters(function: Any) -> list[str]:
    # A plain function or method tells its own, which saves the slow import of `inspect`.
    code = getattr(function, "__code__", None)
    if code is not None and not hasattr(function, "__wrapped__"):
        names = list(code.co_varnames[: code.co_argcount])
        is_bound_method = hasattr(function, "__self__")
        return names[1:] if is_bound_method else names

    import inspect

    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    positional = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    return [parameter.name for parameter in parameters if parameter.kind in positional]


def _argument_names(function: Any, count: int) -> list[str]:
    """Returns a name for each argument. One that has no parameter is named by its place."""
    names = _positional_parameters(function)[:count]
    for i in range(len(names), count):
        names.append(f"arg{i + 1}")
    return names


class Schemas:
    """What tracing needs of the layer above it. The package sets it."""

    #: From a schema to its spec, which makes its classes trees.
    spec_of: Callable[[Any], Any]


def _as_example(value: Any) -> Any:
    """Returns what stands for an example, which may be a type, or hold Pydantic models."""
    if type(value) is str:
        return value
    is_annotation = type(value).__module__ in ("types", "typing") and hasattr(value, "__args__")
    if (isinstance(value, type) or is_annotation) and not is_trace_type(type(value)):
        return Schemas.spec_of(value)
    for leaf in _core.leaves(value):
        if hasattr(type(leaf), "model_fields") and not is_trace_type(type(leaf)):
            Schemas.spec_of(type(leaf))
    return value


def trace(func: Callable[..., Any], /, *, static: Any = False) -> Callable[..., IR]:
    """Returns a function that takes example arguments, and traces `func` on them into an `IR`.

    Only the types and the trees of the examples count. A class, or a type such as `list[str]`,
    stands for its instances. `static` is a bool, or a tuple with a prefix tree of bools for each
    argument. Where it is true, `func` gets the example itself, and every call of the program must
    pass an equal value.

    Tracing raises `TypeError` for an example that cannot be traced, and for an async function.
    """
    if not callable(func):
        raise TypeError(f"trace takes a function, not {func!r}")

    def call_checked(*args: Any) -> Any:
        for leaf in _core.leaves(args):
            if isinstance(leaf, Tracer):
                refuse_untraceable(leaf)
        if "optional[" in _core.show(_core.type_of(args)):
            from .._state.traps import check_result

            check_result(args)
        result = func(*args)
        if type(result).__name__ == "coroutine":
            result.close()
            raise TypeError("trace takes a plain function; run its IR with acall")
        return result

    def trace_on(*examples: Any) -> IR:
        if static is False:
            examples = tuple(_as_example(example) for example in examples)
        return build(call_checked, examples, _argument_names(func, len(examples)), static)

    trace_on.__name__ = getattr(func, "__name__", "traced")
    trace_on.__doc__ = func.__doc__
    return trace_on
