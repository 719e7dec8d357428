"""`sennit.program`, which converts plain Python onto the control-flow primitives.

Under a trace, the function's syntax tree is interpreted. What depends only on Python's values is
simply done, and what depends on a traced value is recorded. From the bottom, the modules are:

- `source` and `names`, which read a function;
- `values`, `hints`, `state` and `copies`, which hold its values and note each change to them;
- `casting`, `indexing`, `adopting` and `lowering`, which pass values from and to the engine;
- `joining`, `paths`, `failures` and `loops`, which record control flow;
- `operators`, `access`, `texts`, `methods`, `functions`, `instances` and `prelude`, which give
  Python's meaning to operations on traced values;
- `scope`, `expressions`, `patterns`, `definitions` and `statements`, which interpret;
- `library` and `calls`, which decide what each call is.
"""

from __future__ import annotations

import functools

from .._state import traps
from .._state.context import context
from .._state.errors import PACKAGE_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, TracebackType
    from typing import ParamSpec, TypeVar

    Parameters = ParamSpec("Parameters")
    Result = TypeVar("Result")


def _is_same_call(outer: CodeType, inner: CodeType) -> bool:
    """`scope` makes a frame for each statement and expression, and those have this one argument."""
    return outer.co_varnames == inner.co_varnames == ("step",) and outer.co_name == inner.co_name


def _users_frames(traceback: TracebackType | None) -> TracebackType | None:
    """Returns a traceback without the interpreter's frames, and with each line only once."""
    kept: list[TracebackType] = []
    while traceback is not None:
        code = traceback.tb_frame.f_code
        if kept and _is_same_call(kept[-1].tb_frame.f_code, code):
            kept.pop()
        if not code.co_filename.startswith(PACKAGE_FOLDER):
            kept.append(traceback)
        traceback = traceback.tb_next

    for entry in reversed(kept):
        entry.tb_next = traceback
        traceback = entry
    return traceback


def program(function: Callable[Parameters, Result], /) -> Callable[Parameters, Result]:
    """Lets a function use plain Python on traced values: `if`, loops, `try`, f-strings and more.

    Under `trace`, the function and the user's functions that it calls are converted onto the
    control-flow primitives. What cannot be converted raises `TypeError`, with the line and what to
    write instead. Outside a trace, the function is called as it is.
    """
    if not callable(function):
        raise TypeError(f"program takes a function, not {function!r}")

    @functools.wraps(function)
    def converted_program(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        if context.get().tracing is None:
            return function(*args, **kwargs)
        from .calls import call_from_outside

        try:
            result: Result = call_from_outside(converted_program, args, kwargs)
        except Exception as error:
            raise error.with_traceback(_users_frames(error.__traceback__)) from error.__cause__
        traps.check_result(result)
        return result

    return converted_program
