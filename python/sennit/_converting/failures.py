"""Exceptions: those that Python raises while tracing, and the failures of a run.

Inside a `try`, each call that may fail is an `attempt` of its own, and what follows it is a branch.
So the handler sees the variables as they were at the failure, and no later call is made.
"""

from __future__ import annotations

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

from .. import _core
from .._ops.text import format as format_text
from .._primitive import apply, bind, built_in
from .._state import errors
from .._tracer import unpack
from . import adopting, paths
from .paths import Ending, Kind, Outcomes
from .state import Region, current, own
from .values import Caught, Symbolic, holds_traced, refuse

_CATCHABLE_FAULTS = range(_core.FAULT_TYPE, _core.FAULT_WITHHELD)
_REASONS = (
    _core.REASON_OTHER,
    _core.REASON_TRANSIENT,
    _core.REASON_ZERO_DIVISION,
    _core.REASON_NO_ATTRIBUTE,
    _core.REASON_NO_KEY,
    _core.REASON_WRONG_TYPE,
    _core.REASON_BAD_FIELD,
)


def _is_of(fault: int, reason: int, classes: tuple[type, ...]) -> bool:
    own_classes = errors.classes_for(fault, reason)
    return errors.Error in classes or any(issubclass(cls, classes) for cls in own_classes)


@dataclass
class Failure(Caught):
    """What an `attempt` tells of a failure. It stands for the exception of a plain call."""

    message: Any
    #: The host's exception, the classes of a `raise` as a text, or None.
    cause: Any
    fault: Any
    reason: Any
    is_from_host: Any

    def text(self) -> Any:
        """Returns what `str` gives for the exception."""
        return paths.cond(
            self.is_from_host, lambda: format_text("{}", self.cause), lambda: self.message
        )

    def _lineage(self) -> Any:
        """Returns the exception's class and its bases as a text, or "None" for the engine's own."""
        return paths.cond(
            self.is_from_host,
            lambda: format_text("{0.__class__.__mro__}", self.cause),
            lambda: format_text("{}", self.cause),
        )

    def class_name(self) -> Any:
        """Returns what `type(error).__name__` gives."""
        names = [""] * _CATCHABLE_FAULTS.start
        names += [errors.classes_for(x, _core.REASON_OTHER)[0].__name__ for x in _CATCHABLE_FAULTS]
        own_name = paths.cond(
            self.reason == _core.REASON_ZERO_DIVISION,
            lambda: ZeroDivisionError.__name__,
            lambda: apply("item", names, self.fault),
        )
        named = apply("extract", self._lineage(), pattern=r"(\w+)'>")
        return apply("or_default", named, own_name)

    def is_instance(self, classes: tuple[type, ...]) -> Any:
        """Returns whether the exception is of one of the classes."""
        if Exception in classes or BaseException in classes or object in classes:
            return True
        lineage = self._lineage()
        is_named = apply("contains", lineage, repr(classes[0]))
        for cls in classes[1:]:
            is_named = is_named | apply("contains", lineage, repr(cls))

        codes = [
            fault * len(_REASONS) + reason
            for fault in _CATCHABLE_FAULTS
            for reason in _REASONS
            if _is_of(fault, reason, classes)
        ]
        code = self.fault * len(_REASONS) + self.reason
        has_code = apply("contains", codes, code) if codes else False
        return apply("select", lineage == "None", has_code, is_named)


def _fail(exception: Any) -> None:
    """Records the equation that fails the row."""
    if isinstance(exception, Failure):
        apply("raise", exception.message, exception.cause, exception.fault, exception.reason)
        return
    message = current.get().call(str, exception)
    fault, reason = errors.fault_for_class(type(exception))
    apply("raise", message, errors.name_raised_class(type(exception)), fault, reason)


def throw(exception: Any) -> NoReturn:
    """Raises an exception in the converted code."""
    state = current.get()
    if state.open_tries > 0:
        paths.leave(Kind.RAISE, own(exception))
    if not state.regions and not holds_traced(exception):
        raise exception
    paths.split(_fail, exception)
    paths.leave(Kind.FAILED)


def pass_on(exception: Any) -> NoReturn:
    """Raises an exception that no handler has matched, as if its `try` had not been there."""
    if current.get().open_tries > 0 or not isinstance(exception, Failure):
        throw(exception)
    _fail(exception)
    paths.leave(Kind.UNHANDLED)


def _comes_from_sennit(error: Exception) -> bool:
    """Such an error is about tracing, so a plain call would not have raised it."""
    _, *frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    return any(frame.f_code.co_filename.startswith(errors.PACKAGE_FOLDER) for frame in frames)


def plainly(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls a function that will look at no traced value. It raises what a plain call would."""
    try:
        return function(*args, **kwargs)
    except RecursionError:
        raise
    except Exception as error:
        if _comes_from_sennit(error):
            raise
        exception = error
    throw(exception)


def fallible(record: Callable[[], Any], *, adopts: bool = True) -> Any:
    """Returns the result of a function that records equations which may fail."""
    state = current.get()
    state.fallible_calls += 1
    result = _attempted(record) if state.open_tries > 0 else record()
    return adopting.adopt(result) if adopts else result


def _attempted(record: Callable[[], Any]) -> Any:
    region = Region()
    result, _ = region.run(record)
    traced = [leaf for leaf in _core.leaves(result) if _core.is_traced(leaf)]
    body = region.finish(tuple(traced))
    if _core.ir_size(body) == 0:
        outputs = iter(body.call())
    else:
        succeeded, facts, given = bind(built_in("attempt"), (), {"body": body, "facts": True})
        failure = Ending(Kind.RAISE, own(Failure(**unpack(facts))))
        paths.resume(Outcomes([failure, Ending(Kind.NORMAL)], succeeded))
        outputs = iter(given)
    if traced:
        leaves = [next(outputs) if _core.is_traced(each) else each for each in _core.leaves(result)]
        result = _core.unflatten(_core.shape(result), leaves)
    return result


def is_caught(exception: Any, classes: Any) -> Any:
    """Returns whether `except classes` catches an exception."""
    classes = classes if isinstance(classes, tuple) else (classes,)
    for cls in classes:
        if isinstance(cls, Symbolic) or not isinstance(cls, type):
            refuse("`except` takes a class or a tuple of classes")
    if not isinstance(exception, Failure):
        return isinstance(exception, classes)
    if any(issubclass(cls, (errors.Stopped, errors.ConfigError)) for cls in classes):
        refuse(
            "a program cannot catch what stops its whole run; catch it around the program's call"
        )
    return exception.is_instance(classes) if classes else False


def watching(step: Callable[[], Any]) -> Outcomes:
    """Traces the body of a `try`, whose exceptions become endings."""
    state = current.get()
    state.open_tries += 1
    try:
        return paths.capture(step)
    finally:
        state.open_tries -= 1
