"""Decides what a call in converted code is: converted too, replaced, or made as it stands."""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Callable
from enum import EnumType
from types import FunctionType, MethodDescriptorType, MethodType, MethodWrapperType
from typing import Any

from .._ops.tool_keys.libraries import Libraries
from .._program.readers import Reader
from .._state.context import context
from .._state.errors import PACKAGE_FOLDER
from .._tracer import Tracer
from . import (
    access,
    adopting,
    casting,
    copies,
    functions,
    hints,
    instances,
    library,
    lowering,
    methods,
    operators,
    paths,
    prelude,
    texts,
)
from .failures import plainly
from .objects import is_converted, special_method, unwrapped
from .source import NoSourceError
from .state import Conversion, Region, apply_changes, current, pushed, will_change
from .statements import Activation, Parsed, parse
from .values import class_of, holds_traced, refuse

# So many calls of one function inside one another, each under one more traced condition, count as
# a recursion that only the run could end.
_DEEPEST_RECURSION = 8
_UNCONVERTED_FLAGS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_INTROSPECTING = (eval, exec, locals, vars, dir, globals)

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]

# ---- The user's functions ----


def _parse(function: FunctionType) -> Parsed:
    code = function.__code__
    if code.co_flags & _UNCONVERTED_FLAGS:
        raise NoSourceError("it is a generator or async; write a plain function that gives a list")
    return parse(code, function.__globals__)


def _call_converted(function: FunctionType, args: Arguments, kwargs: Keywords) -> Any:
    state = current.get()
    code = function.__code__
    try:
        parsed = _parse(function)
    except NoSourceError as error:
        place = f"{code.co_filename}:{code.co_firstlineno}"
        refuse(f"{library.name_of(function)} at {place} cannot be converted: {error}")

    depths = {depth for caller, depth in state.calls if caller is code}
    if len(depths) > _DEEPEST_RECURSION and not code.co_filename.startswith(PACKAGE_FOLDER):
        refuse(f"{library.name_of(function)} calls itself under a traced condition; write a loop")
    with pushed(state.calls, (code, len(state.regions))):
        return Activation(function, parsed).run(args, kwargs)


def _with_readers(result: Any, hint: Any) -> Any:
    """Returns a result for which a program gives the dates and members that a plain call would."""
    if isinstance(result, Tracer):
        # A date and its `str` are one traced value, so each place needs a handle of its own.
        result = casting.without_kind(result)
        read = hints.reader_for(hint)
        return result if read is None else Reader(read, hint).read_or_note(result)
    if type(result) not in (tuple, list, dict):
        return result
    part_hints = hints.hints_for_parts(result, hint)
    return copies.rebuilt(result, lambda key, part: _with_readers(part, part_hints.get(key)))


def _run_to_its_end(function: Any, args: Arguments, kwargs: Keywords) -> Any:
    """Calls a function for code that is not converted, and gives that a tree of traced values."""
    args, kwargs = adopting.adopt((args, kwargs), is_frozen=True)
    outcomes = paths.capture(lambda: call(function, *args, **kwargs))
    if paths.Kind.NORMAL not in outcomes.kinds:
        refuse(f"{library.name_of(function)} raises an exception on every path")
    # A row that has failed has no result, so the blanks that stand for it are never seen.
    normal = outcomes.endings[outcomes.kinds.index(paths.Kind.NORMAL)]
    apply_changes(normal.changes)
    result = lowering.lower(normal.value, widens_ints=True, keeps_members=True)
    return _with_readers(result, hints.hint_of(normal.value))


def call_from_outside(function: Any, args: Arguments, kwargs: Keywords) -> Any:
    """Calls a function as converted code, under the trace that is in progress."""
    outer = current.get(None)
    if outer is None:
        module = getattr(unwrapped(function), "__module__", None) or "__main__"
        token = current.set(Conversion(Libraries(module), call))
        try:
            return _run_to_its_end(function, args, kwargs)
        except RecursionError:
            refuse(f"{library.name_of(function)} goes too deep to be converted; write a loop")
        finally:
            current.reset(token)

    tries, outer.open_tries = outer.open_tries, 0
    try:
        result, _ = Region(repeats=True, is_sealed=True).run(
            lambda: _run_to_its_end(function, args, kwargs)
        )
    finally:
        outer.open_tries = tries
    return result


def _callback(function: Any) -> Callable[..., Any]:
    @functools.wraps(function)
    def converted(*args: Any, **kwargs: Any) -> Any:
        if context.get().tracing is None:
            return function(*args, **kwargs)
        return call_from_outside(function, args, kwargs)

    return converted


# ---- Built-in functions and methods ----


def _call_stand_in(function: Any, stand_in: Any, args: Arguments, kwargs: Keywords) -> Any:
    try:
        inspect.signature(stand_in).bind(*args, **kwargs)
    except TypeError:
        if not holds_traced((args, kwargs)):
            return library.call_library(function, args, kwargs)
        refuse(f"{library.name_of(function)} is not converted with these arguments")
    if is_converted(stand_in):
        return call(stand_in, *args, **kwargs)

    def with_options(*values: Any) -> Any:
        return stand_in(*values[: len(args)], **dict(zip(kwargs, values[len(args) :], strict=True)))

    keeps_options = function in (dict, setattr) or stand_in is texts.format_method
    if keeps_options:
        return paths.split(lambda *first: stand_in(*first, *args[1:], **kwargs), *args[:1])
    return paths.split(with_options, *args, *kwargs.values())


def _stand_in_for(function: Any, given: Arguments) -> Any:
    if type(function).__hash__ is None or isinstance(function, MethodType):
        return None
    if function in functions.ALWAYS:
        return functions.ALWAYS[function]
    if function not in functions.IF_TRACED and function not in functions.IF_GIVEN_FUNCTION:
        return None
    if holds_traced(given):
        return functions.IF_TRACED.get(function) or functions.IF_GIVEN_FUNCTION[function]
    return functions.IF_GIVEN_FUNCTION.get(function) if any(map(callable, given)) else None


def _call_method(receiver: Any, name: str, args: Arguments, kwargs: Keywords) -> Any:
    """Calls a method of a text, a list, a tuple, a dict or a set."""
    if class_of(receiver) is str:
        if not holds_traced((receiver, args, kwargs)):
            return library.call_library(getattr(receiver, name), args, kwargs)
        if name not in methods.TEXT_METHODS:
            refuse(f"`{name}` is not converted for a traced text; call it from a sennit.tool")
        stand_in = methods.TEXT_METHODS[name]
        return _call_stand_in(getattr(str, name), stand_in, (receiver, *args), kwargs)
    if name.startswith("__"):
        refuse(f"`{name}` is not converted; write its operator")
    if type(receiver) is dict:
        return methods.call_dict_method(receiver, name, *args, **kwargs)
    if type(receiver) is set:
        return methods.call_set_method(receiver, name, *args)
    return methods.call_list_method(receiver, name, *args, **kwargs)


def _call_settled(function: Any, args: Arguments, kwargs: Keywords) -> Any:
    receiver = getattr(function, "__self__", None)
    if is_converted(function):
        target = unwrapped(function)
        if isinstance(target, FunctionType):
            return _call_converted(target, args, kwargs)
        return call(target, *args, **kwargs)
    if isinstance(function, functools.partial):
        return call(function.func, *function.args, *args, **(function.keywords | kwargs))
    if isinstance(function, MethodType) and not library.is_sennits(function):
        if is_converted(function.__func__) or isinstance(receiver, Tracer):
            return call(function.__func__, receiver, *args, **kwargs)
        if function.__name__ == "model_dump" and holds_traced(receiver) and not args and not kwargs:
            return instances.dumped(receiver)

    containers = (str, list, tuple, dict, set)
    if isinstance(function, MethodDescriptorType) and function.__objclass__ in containers and args:

        def call_on(first: Any) -> Any:
            if class_of(first) is not function.__objclass__:
                return library.call_library(function, (first, *args[1:]), kwargs)
            return _call_method(first, function.__name__, args[1:], kwargs)

        return paths.split(call_on, args[0])
    if type(receiver) in containers and not isinstance(function, MethodType):
        return _call_method(receiver, function.__name__, args, kwargs)
    if isinstance(function, MethodWrapperType) and function.__name__ == "__init__":
        will_change(receiver, args)
        return plainly(function, *args, **kwargs)
    return _call_other(function, args, kwargs)


def _call_other(function: Any, args: Arguments, kwargs: Keywords) -> Any:
    if any(function is each for each in _INTROSPECTING) and (not args or function in (eval, exec)):
        refuse(f"{library.name_of(function)} cannot see converted code's variables; name them")
    stand_in = _stand_in_for(function, (*args, *kwargs.values()))
    if stand_in is not None:
        return _call_stand_in(function, stand_in, args, kwargs)
    if function is functools.partial:
        return functools.partial(args[0], *args[1:], **kwargs)
    if isinstance(function, operator.itemgetter):
        items = tuple(access.get_item(args[0], key) for key in function.__reduce__()[1])
        return items[0] if len(items) == 1 else items
    if isinstance(function, EnumType) and len(args) == 1 and holds_traced(args):
        return call(prelude.member_with_value, function, *args)
    if isinstance(function, type) and instances.is_made_here(function):
        return instances.construct(function, args, kwargs)

    method = None if isinstance(function, type) else special_method(function, "__call__")
    if method is not None:
        return call(method, *args, **kwargs)
    if class_of(function) is Tracer:
        refuse("a function cannot be an item of a traced list; keep its name, and look that up")
    if not callable(function):
        return plainly(operators.stand_in(function))
    if library.is_sennits(function):
        return library.call_sennit(function, args, kwargs, _callback)
    return library.call_library(function, args, kwargs)


def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Returns `function(*args, **kwargs)`, as converted code has it."""
    return paths.split(lambda settled: _call_settled(settled, args, kwargs), function)
