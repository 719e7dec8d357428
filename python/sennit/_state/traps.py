"""Warns of two habits that a plain trace gets wrong: `try` around a call, and `is None`.

Python asks a value nothing in either case, so the user's frames are looked at. That is cheap until
a frame has a handler or a trace has an optional, and only then is any source read.
"""

from __future__ import annotations

import opcode
import sys

from .. import _core
from .errors import PACKAGE_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

_NONE_TESTS = frozenset(
    number for name, number in opcode.opmap.items() if name == "IS_OP" or name.endswith("_NONE")
)

# The function through which `trace` calls the user's.
_TRACE = "call_checked"


def _is_users(code: CodeType) -> bool:
    return not code.co_filename.startswith(PACKAGE_FOLDER)


def _converts(frame: FrameType) -> bool:
    return frame.f_code.co_name == "converted_program"


def _catches_for_user(frame: FrameType) -> bool:
    """The package's own attempts, as for an answer that is asked for again, fail in the end."""
    name = frame.f_code.co_name
    is_called_by_user = frame.f_back is not None and _is_users(frame.f_back.f_code)
    return name == "_attempted" or (name == "attempt" and is_called_by_user)


def _traced_frames(is_stop: Callable[[FrameType], bool]) -> list[FrameType]:
    """Lists the user's frames out to that of `trace`, which is last, unless a stop is between."""
    frames = []
    frame: FrameType | None = sys._getframe(2)
    while frame is not None:
        code = frame.f_code
        if _is_users(code):
            frames.append(frame)
        elif code.co_name == _TRACE:
            return [*frames, frame]
        elif is_stop(frame):
            break
        frame = frame.f_back
    return []


def _warn_of_tries(is_model_call: bool) -> None:
    for frame in _traced_frames(_catches_for_user)[:-1]:
        if frame.f_code.co_exceptiontable:
            from .trap_sites import warn_of_try

            warn_of_try(frame, is_model_call)


def check_equation(prim: Any, params: dict[str, Any], result: object) -> None:
    """Looks for both traps, at an equation that `bind` has just recorded."""
    is_model_call = prim.name == "lm_call"
    if is_model_call or prim._flags & _core.PRIM_TOOL:
        # Most calls stand in no `try`, which this short walk out from `bind` shows.
        frame = sys._getframe(2)
        while (code := frame.f_code).co_name != _TRACE and frame.f_back is not None:
            if code.co_exceptiontable and _is_users(code):
                _warn_of_tries(is_model_call)
                break
            frame = frame.f_back
    if params or not is_model_call:  # A model call that has no params gives a text.
        check_result(result)


class _Watch:
    """Python's trace function, from a trace's first optional to its end."""

    def __init__(self, root: FrameType) -> None:
        self._root = root
        #: What the primitive that was last recorded has given, if that was on the current line.
        self.latest: Any = None

    def __call__(self, frame: FrameType, event: str, _: object) -> Any:
        code = frame.f_code
        if not _is_users(code) or _NONE_TESTS.isdisjoint(code.co_code[::2]):
            return None
        frame.f_trace_opcodes = True
        return self._step

    def _step(self, frame: FrameType, event: str, _: object) -> Any:
        if event == "line":
            self.latest = None
        elif event == "opcode":
            from .trap_sites import warn_of_none_test

            warn_of_none_test(frame, self.latest)
        return self._step

    def _end(self, frame: FrameType, event: str, _: object) -> Any:
        if event == "return":
            sys.settrace(None)
        return self._end

    def start(self, frames: list[FrameType]) -> None:
        """Watches the frames in progress, and those that they will call."""
        self._root.f_trace = self._end
        for frame in frames:
            frame.f_trace = self(frame, "call", None)
        sys.settrace(self)


def check_result(result: object) -> None:
    """Starts to watch for `is None` if a traced tree has an optional in it."""
    watch = sys.gettrace()
    if isinstance(watch, _Watch):
        watch.latest = result
        return
    # A debugger's trace function, or that of a coverage tool, is left in its place.
    if watch is not None or "optional[" not in _core.show(_core.type_of(result)):
        return
    frames = _traced_frames(_converts)
    if frames:
        watch = _Watch(frames.pop())
        watch.start(frames)
        watch.latest = result
