"""Tools: typed Python functions as primitives, with their rules filled in."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import hashlib
import inspect
import json
import threading
import typing
import weakref
from collections.abc import Callable, Iterator
from typing import Any, overload

from . import _binding, _core
from ._annotations import annotated_spec
from ._binding import Prim, bind, context
from ._driver import ATTEMPTED, REPLAY
from ._errors import WITHHELD, describe, exception
from ._lists import or_default
from ._schema import Optional, Spec, parse, spec_of
from ._serving import Call
from ._text import format
from ._types import ANY, new_type
from ._values import Zero, unpack_p


def _source_digest(function: Callable[..., Any]) -> str:
    try:
        source = inspect.getsource(function)
    except (OSError, TypeError):
        code = getattr(function, "__code__", None)
        constants = code and [c for c in code.co_consts if not inspect.iscode(c)]
        source = repr(code and (code.co_code, code.co_names, constants))
    for cell in getattr(function, "__closure__", None) or ():  # tells a factory's tools apart
        with contextlib.suppress(TypeError, ValueError):
            source += json.dumps(cell.cell_contents)
    return hashlib.sha256(source.encode(errors="replace")).hexdigest()


def _result_spec(hint: Any) -> Spec:
    if hint in (Any, object, dict, list) or typing.get_origin(hint) is dict:
        return Spec({}, new_type(ANY))
    return Spec({}, None) if hint is type(None) else annotated_spec(hint)


class Tool:
    """What `sennit.tool` makes of a function. Call it as you would the function."""

    def __init__(
        self, function: Callable[..., Any], name: str | None, serial: bool, journal: bool
    ) -> None:
        functools.update_wrapper(self, function)
        self.function, self.name = function, name or function.__name__
        self._signature = inspect.signature(function)
        hints = typing.get_type_hints(function, include_extras=True)
        parameters = self._signature.parameters.values()
        if any(
            p.name not in hints or p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters
        ):
            raise TypeError(
                f"each parameter of the tool {self.name} needs a name and a type annotation"
            )
        self._arguments = {p.name: annotated_spec(hints[p.name]) for p in parameters}
        self._result = _result_spec(hints.get("return", str))
        #: Its arguments, as a model gives them. None stands for a parameter's default.
        self.schema = spec_of(
            {
                p.name: spec if p.default is p.empty or "anyOf" in spec.json else Optional(spec)
                for p, spec in zip(parameters, self._arguments.values(), strict=True)
            }
        )._but(required=[p.name for p in parameters if p.default is p.empty])
        described = {"name": self.name, "description": inspect.getdoc(function) or ""}
        #: As `lm_call(tools=...)` sends it
        self.definition = {
            "type": "function",
            "function": described | {"parameters": self.schema.json},
        }
        self._source = _source_digest(function) if journal else None
        self._lock = threading.RLock() if serial else None
        self._loop_locks: weakref.WeakKeyDictionary[object, asyncio.Lock] = (
            weakref.WeakKeyDictionary()
        )
        self.prim = Prim(self.name)._mark(_binding.TOOL)
        if not journal:
            self.prim._mark(_binding.ACTS | _binding.KEPT | _binding.NO_MEMO)
        self.prim._rule(_binding.IMPL).tool = self
        self.prim._rule(_binding.IMPL).synchronous = self._run
        self.prim._rule(_binding.ABSTRACT).synchronous = self._types
        self.prim._rule(_binding.PUSH).synchronous = self._push
        self.prim._rule(_binding.PULL_FWD).synchronous = self._forward
        self.prim._rule(_binding.PULL_BWD).synchronous = self._backward

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        given = self._signature.bind(*args, **kwargs).arguments
        tree = {name: self._arguments[name]._encode(value) for name, value in given.items()}
        for name, value in tree.items():
            if _core.is_traced(value):
                self._check(name, value)
        return self._result._decode(bind(self.prim, tree, {}))

    def arguments(self, text: Any) -> dict[str, Any]:
        """The keywords for a call, from the JSON text that a model wrote. It may fail."""
        given: dict[str, Any] = parse(text, self.schema)
        for name, parameter in self._signature.parameters.items():
            spec = self._arguments[name]
            if "anyOf" in spec.json and parameter.default not in (None, parameter.empty):
                given[name] = or_default(given[name], spec._encode(parameter.default))
        return given

    def _check(self, name: str, value: Any) -> None:
        wanted = self._arguments[name].types
        try:
            _core.unify(wanted, value)
        except TypeError:
            types = f"{_core.type_of(wanted)!r}, not {_core.type_of(value)!r}"
            raise TypeError(f"the argument {name} of {self.name} must be {types}") from None

    def __repr__(self) -> str:
        return f"Tool({self.name}{self._signature})"

    # Rules

    def _types(self, _: object) -> Any:
        return self._result.types

    def _forward(self, tree: dict[str, Any]) -> tuple[Any, Any]:
        result = bind(self.prim, tree, {})
        return result, (tree, result)

    def _backward(self, pair: tuple[Any, Any]) -> Any:
        (tree, result), feedback = pair
        template = "The tool {} was called with {} and gave {!r}. The feedback on that: {}"
        return format(template, self.name, tree, result, _note(feedback))

    def _push(self, pair: tuple[dict[str, Any], Any]) -> tuple[Any, Any]:
        result, change = bind(self.prim, pair[0], {}), _note(pair[1])
        note = (
            change
            if isinstance(change, Zero)
            else format("The arguments of {} change: {}", self.name, change)
        )
        return result, _core.unflatten(
            _core.shape(self._result.types), [note] * len(_core.leaves(self._result.types))
        )

    # Running

    def _run(self, tree: dict[str, Any]) -> Any:
        bound = self._signature.bind_partial()
        for name, parameter in self._signature.parameters.items():
            value = tree.get(name)
            defaults = value is None and parameter.default is not parameter.empty
            optional = name in tree and "anyOf" in self._arguments[name].json
            bound.arguments[name] = (
                parameter.default
                if defaults and not optional
                else self._arguments[name]._decode(value)
            )
        return self.function(*bound.args, **bound.kwargs)

    def _call(self, tree: dict[str, Any], address: str, flags: int, in_loop: bool) -> Call:
        def place() -> tuple[Any, ...]:
            return context.get().runtime, address, self.name, self._source, tree

        def recall() -> tuple[Any, ...]:
            if not self._source and flags & REPLAY:
                raise exception(
                    WITHHELD, f"{self.name} has journal=False, so it cannot be replayed", None, ""
                )
            found = _core.tool_recall(*place(), flags) if self._source else ()
            return tuple(map(self._typed, found))

        def store(result: Any) -> Any:
            result = self._result._encode(result)
            try:
                self._typed(result)
            except (TypeError, ValueError):  # the engine says what is wrong with it
                return result
            if self._source:
                _core.tool_store(*place(), result, False)
            return result

        @contextlib.contextmanager
        def failure_stored() -> Iterator[None]:
            """What an attempt goes on from must be the same in a replay."""
            try:
                yield
            except Exception as error:
                fault, message = describe(error)
                if self._source and flags & ATTEMPTED and fault < WITHHELD:
                    _core.tool_store(*place(), message, True)
                raise

        def run() -> Any:
            if found := recall():
                return found[0]
            with self._lock or contextlib.nullcontext(), failure_stored():
                result = self._run(tree)
            return store(result)

        async def run_async() -> Any:
            if found := recall():
                return found[0]
            lock = self._loop_locks.setdefault(asyncio.get_running_loop(), asyncio.Lock())
            async with lock if self._lock else contextlib.nullcontext():
                with failure_stored():
                    result = await self._run(tree)
            return store(result)

        if inspect.iscoroutinefunction(self.function):
            return Call(None, run_async)
        return Call(run, None, threaded=in_loop or not self._lock)

    def _typed(self, value: Any) -> Any:
        return _core.compute(
            unpack_p._address, value, {"types": _core.type_of(self._result.types)}
        )[0]


def _note(feedback: Any) -> Any:
    return bind(_binding.built_in("note"), feedback, {})


@overload
def tool(function: Callable[..., Any], /) -> Tool: ...
@overload
def tool(
    *, name: str | None = None, serial: bool = False, journal: bool = True
) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    serial: bool = False,
    journal: bool = True,
) -> Any:
    """Makes a primitive of a function with type annotations, sync or async.

    Its calls overlap, on threads or as tasks. With `serial` they come one at a time, and under
    `call` on the caller's thread. A journal keeps its results, by its name, its source and its
    arguments. With `journal=False` it acts on the world: no call of it is kept, shared or dropped.
    Feedback passes to its arguments.
    """
    if function is None:
        return lambda function: Tool(function, name, serial, journal)
    return Tool(function, name, serial, journal)
