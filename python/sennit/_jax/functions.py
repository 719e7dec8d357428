"""Tracing one call of a function with JAX, and running it through an interpreter."""

from __future__ import annotations

import gc
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

import jax
from jax.extend.core import Primitive, primitives

from .._interpreting.base import InterpreterBase
from .._interpreting.names import names_of_jax_primitive
from .contexts import flatten
from .programs import primitives_in
from .staging import Staged, stage
from .versions import PLAIN_CALLS, ClosedJaxpr
from .walk import interpret


def is_array(leaf: object) -> bool:
    """A traced array counts too."""
    return isinstance(leaf, jax.Array)


# ---- The names of primitives ----

_known_names: set[str] = {"shard_map", *PLAIN_CALLS}


def _learn_names(objects: Iterable[object]) -> None:
    for candidate in objects:
        if issubclass(type(candidate), Primitive):
            _known_names.update(names_of_jax_primitive(getattr(candidate, "name", "")))


def _with_subclasses(cls: type) -> Iterator[type]:
    yield cls
    subclasses: list[type] = cls.__subclasses__()
    for subclass in subclasses:
        yield from _with_subclasses(subclass)


def _names_a_primitive(name: str, program: ClosedJaxpr) -> bool:
    """JAX keeps no list of primitives, so this looks in ever more costly places."""
    if name not in _known_names:
        _learn_names([*vars(primitives).values(), *vars(jax.lax).values()])
        _learn_names(primitives_in(program))
    if name not in _known_names:  # A user's own primitive is found only among all live objects.
        _learn_names(gc.get_referrers(*_with_subclasses(Primitive)))
    return name in _known_names


# ---- A call ----


class TracedCall(NamedTuple):
    """One call of a function, as a program that takes nothing and gives the result's arrays."""

    #: The function's result takes the place of the context at its end.
    staged: Staged

    def reinterpret(self, interpreter: InterpreterBase, ctx: Any) -> Any:
        """Runs the call through an interpreter, and returns `(result, ctx)`."""

        def is_known(key: Hashable) -> bool:
            if not isinstance(key, str):
                return isinstance(key, Primitive)
            is_sennits = key in interpreter.dispatcher._built_ins
            return not is_sennits and _names_a_primitive(key, self.staged.program)

        interpreter._check_keys("JAX", is_known)
        outputs, ctx = interpret(interpreter, ctx, self.staged.program, [])
        # A program holds a small constant as a number, where the function gave an array.
        arrays = [output if is_array(output) else jax.numpy.asarray(output) for output in outputs]
        _, computed = self.staged.split(arrays)
        return self.staged.end.build(computed), ctx


def trace_call(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> TracedCall:
    """Traces a closure over the arguments, so that Python's values among them stay so."""
    name = getattr(function, "__name__", "a function")
    staged = stage(lambda *_: ([], function(*args, **kwargs)), flatten(None), [], name=name)
    return TracedCall(staged)
