"""The engine's failures as exceptions, and warnings that point to the user's line.

Each exception is a `sennit.Error`, and also an instance of the built-in class that fits its fault.
"""

from __future__ import annotations

import os
import sys

from .. import _core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

#: A file whose path starts with this is the package's own, and any other is the user's.
PACKAGE_FOLDER = __file__.removesuffix(os.path.join("_state", "errors.py"))

# The controls but for the tab and the line feed, and what sets the direction of writing or breaks a
# line. cli/terminal.c has the same list for the command.
_STEERING_RANGES = (
    (0x0000, 0x0008),
    (0x000B, 0x001F),
    (0x007F, 0x009F),
    (0x061C, 0x061C),
    (0x200E, 0x200F),
    (0x2028, 0x202E),
    (0x2066, 0x2069),
)


def inert(text: str) -> str:
    """Returns a text with an escape for each character that could steer a terminal."""
    if text.isprintable():
        return text
    codes = (code for first, last in _STEERING_RANGES for code in range(first, last + 1))
    return text.translate({code: f"\\u{code:04x}" for code in codes})


class Error(Exception):
    """The base of the exceptions that are raised when a run fails, or the engine refuses something.

    Misusing the Python interface may raise a plain built-in exception instead, such as `TypeError`.

    Its `source` is the traced line that failed, as "file:line", or "" if there is no such line.
    """

    __module__ = "sennit"
    _fault = _core.FAULT_HOST
    _reason = _core.REASON_OTHER
    _is_assertion = False
    source = ""

    def __str__(self) -> str:
        message = str(self.args[0]) if self.args else ""
        if self.source:
            message += f" (traced at {self.source})"
        # A traceback prints this, and it may quote a row. `args[0]` has the exact text.
        return inert(message)

    def __reduce__(self) -> tuple[object, ...]:
        # Most subclasses are made on demand, so a pickle cannot name them.
        message = str(self.args[0])
        facts = (self._fault, message, None, self.source, self._reason, self._is_assertion)
        return exception_for, facts


class ModelError(Error, RuntimeError):
    """One model call failed: it was refused, cut off or too long, or it ran out of retries."""

    __module__ = "sennit"
    _fault = _core.FAULT_MODEL


class ConfigError(Error, ValueError):
    """A setting or a model's name is wrong, or a key is missing. This ends the whole run."""

    __module__ = "sennit"
    _fault = _core.FAULT_CONFIG


class Stopped(Error, RuntimeError):
    """The whole run had to stop, as for an unreachable server, a refused key or a spent budget."""

    __module__ = "sennit"
    _fault = _core.FAULT_STOPPED


class UntraceableError(Error, TypeError, AssertionError):
    """A value is of a kind that a program cannot take."""

    _fault = _core.FAULT_TYPE


class ArgumentTypeError(TypeError, AssertionError):
    """A function has got the wrong kind of argument. For that, autoform fails an assertion."""


_OWN_CLASSES: dict[int, type[Error]] = {
    _core.FAULT_MODEL: ModelError,
    _core.FAULT_WITHHELD: ModelError,
    _core.FAULT_CONFIG: ConfigError,
    _core.FAULT_STOPPED: Stopped,
    _core.FAULT_CANCELLED: Stopped,
}
_BUILT_IN_CLASSES: dict[int, type[Exception]] = {
    _core.FAULT_MEMORY: MemoryError,
    _core.FAULT_TYPE: TypeError,
    _core.FAULT_VALUE: ValueError,
    _core.FAULT_KEY: KeyError,
    _core.FAULT_INDEX: IndexError,
    _core.FAULT_ASSERT: AssertionError,
    _core.FAULT_ARITHMETIC: OverflowError,
    _core.FAULT_SYNTAX: ValueError,
    _core.FAULT_UNSUPPORTED: NotImplementedError,
    _core.FAULT_IO: OSError,
    _core.FAULT_HOST: RuntimeError,
}

# For these reasons Python itself raises another class than the fault's, so the exception is both.
_SECOND_CLASSES: dict[int, type[Exception]] = {
    _core.REASON_NO_ATTRIBUTE: AttributeError,
    _core.REASON_NO_KEY: KeyError,
    _core.REASON_WRONG_TYPE: TypeError,
    _core.REASON_BAD_FIELD: ValueError,
}

# For the built-in classes that have been needed together, the subclass that is also an `Error`.
_combined_classes: dict[tuple[type[BaseException], ...], type[Error]] = {}


def classes_for(fault: int, reason: int) -> tuple[type[Exception], ...]:
    """Returns the classes that a failure's exception is of, besides `Error`."""
    if fault in _OWN_CLASSES:
        return (_OWN_CLASSES[fault],)
    built_in = _BUILT_IN_CLASSES[fault]
    if fault == _core.FAULT_ARITHMETIC and reason == _core.REASON_ZERO_DIVISION:
        built_in = ZeroDivisionError
    if reason in _SECOND_CLASSES:
        return (built_in, _SECOND_CLASSES[reason])
    return (built_in,)


def _class_for(fault: int, reason: int, is_assertion: bool) -> type[Error]:
    if fault in _OWN_CLASSES:
        return _OWN_CLASSES[fault]

    bases = classes_for(fault, reason)
    if is_assertion:
        bases += (AssertionError,)

    if bases not in _combined_classes:
        combined = type(bases[0].__name__, (Error, *bases), {"__module__": "sennit"})
        _combined_classes[bases] = combined
    return _combined_classes[bases]


# The classes that converted code raises, by the text that stands for each in a program.
_raised_classes: dict[str, type[BaseException]] = {}


def name_raised_class(cls: type[BaseException]) -> str:
    """Returns the text by which the primitive `raise` names a class and all its bases."""
    name = str(cls.__mro__)
    _raised_classes[name] = cls
    return name


def fault_for_class(cls: type[BaseException]) -> tuple[int, int]:
    """Returns the fault and the reason that come nearest to a class of exceptions."""
    if issubclass(cls, ModelError):
        return _core.FAULT_MODEL, _core.REASON_OTHER
    if issubclass(cls, ZeroDivisionError):
        return _core.FAULT_ARITHMETIC, _core.REASON_ZERO_DIVISION
    if issubclass(cls, AttributeError):
        return _core.FAULT_KEY, _core.REASON_NO_ATTRIBUTE
    for fault, built_in in _BUILT_IN_CLASSES.items():
        if issubclass(cls, built_in) and fault != _core.FAULT_MEMORY:
            return fault, _core.REASON_OTHER
    return _core.FAULT_HOST, _core.REASON_OTHER


def _raised_error(cls: type[BaseException], message: str) -> Error:
    """Returns an `Error` that is also of a user's class, whose `__init__` may want anything."""
    bases = (cls,) if issubclass(cls, Error) else (Error, cls)
    if bases not in _combined_classes:
        _combined_classes[bases] = type(cls.__name__, bases, {"__module__": cls.__module__})
    combined = _combined_classes[bases]
    error = combined.__new__(combined)
    error.args = (message,)
    return error


def _add_source(error: BaseException, source: str) -> None:
    """Tells an exception where it was traced, unless a run further in has already done so."""
    if isinstance(error, Error):
        error.source = error.source or source
        return
    notes = getattr(error, "__notes__", ())
    if source and "traced at" not in str(notes):
        error.add_note(f"traced at {source}")


def exception_for(
    fault: int,
    message: str,
    cause: object = None,
    source: str = "",
    reason: int = _core.REASON_OTHER,
    is_assertion: bool = False,
) -> BaseException:
    """Returns the exception for a failure. One that host code raised comes out as itself."""
    if isinstance(cause, BaseException):
        _add_source(cause, source)
        return cause

    if isinstance(cause, str) and cause in _raised_classes:
        error = _raised_error(_raised_classes[cause], message)
    else:
        error = _class_for(fault, reason, is_assertion)(message)
    error._fault = fault
    error._reason = reason
    error._is_assertion = is_assertion
    error.source = source
    return error


def as_assertion(error: Error) -> BaseException:
    """Returns an error about a type or a tree as one that is also an `AssertionError`.

    That is what autoform raises for such a mistake. Any other error is returned as it is.
    """
    if error._fault not in (_core.FAULT_TYPE, _core.FAULT_VALUE):
        return error
    return exception_for(error._fault, error.args[0], None, error.source, error._reason, True)


def fault_of(error: BaseException) -> int:
    """Returns the fault for an exception. What is no `Exception` ends the whole run."""
    if isinstance(error, Error):
        return error._fault
    if isinstance(error, Exception):
        return _core.FAULT_HOST
    return _core.FAULT_CANCELLED


_TOOL_AT_FAULT = "_sennit_tool"


def name_tool_in(error: BaseException, tool_name: str) -> None:
    """Has `message_of` say which tool raised an exception. The innermost tool is the one named."""
    vars(error).setdefault(_TOOL_AT_FAULT, tool_name)


def message_of(error: BaseException) -> str:
    """Returns the message for an exception, without the characters that C could not take."""
    if isinstance(error, Error):
        message = str(error.args[0])
    else:
        message = f"{type(error).__name__}: {error}"
        if _TOOL_AT_FAULT in vars(error):
            message += f", in the tool {vars(error)[_TOOL_AT_FAULT]}"
    return message.replace("\0", " ").encode(errors="replace").decode()


def _is_library_code(frame: FrameType) -> bool:
    """JAX's frames lie between the package's while it walks a function of JAX's."""
    is_jax = frame.f_globals.get("__name__", "").startswith("jax.")
    return is_jax or frame.f_code.co_filename.startswith(PACKAGE_FOLDER)


def warn_user(message: str) -> None:
    """Issues a warning at the innermost line that is the user's."""
    import warnings

    frame = sys._getframe()
    level = 1
    while frame.f_back is not None and _is_library_code(frame):
        frame = frame.f_back
        level += 1
    warnings.warn(inert(message), stacklevel=level)
