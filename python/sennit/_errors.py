"""The engine's failures as exceptions. Each is a `sennit.Error`, and a built-in one too."""

from __future__ import annotations

VALUE, UNSUPPORTED, MODEL, HOST, WITHHELD, CONFIG, STOPPED, CANCELLED = (
    2,
    8,
    *range(10, 16),
)  # of sn_fault


class Error(Exception):
    """Something that sennit refused, or that failed in a run."""

    _fault = HOST
    source = ""  #: the traced line, as "file:line", where there is one

    def __str__(self) -> str:
        message = str(self.args[0]) if self.args else ""
        return f"{message} (traced at {self.source})" if self.source else message

    def __reduce__(self) -> tuple[object, ...]:
        return exception, (self._fault, str(self.args[0]), None, self.source)


class ModelError(Error, RuntimeError):
    """One model call failed: refused, cut off, too long, or out of retries."""

    _fault = MODEL


class ConfigError(Error, ValueError):
    """A bad setting, a bad model name or a missing key. It ends the whole run."""

    _fault = CONFIG


class Stopped(Error, RuntimeError):
    """The whole run had to stop: an unreachable server, a refused key, a spent budget."""

    _fault = STOPPED


class UntraceableError(Error, TypeError, AssertionError):
    """A value of a kind that a program cannot take."""

    _fault = 1


# By sn_fault. The others have classes of their own.
_BUILT_IN = (MemoryError, TypeError, ValueError, KeyError, IndexError, AssertionError,
             OverflowError, ValueError, NotImplementedError, OSError)  # fmt: skip
_classes: dict[object, type[Error]] = {
    MODEL: ModelError,
    WITHHELD: ModelError,
    CONFIG: ConfigError,
    STOPPED: Stopped,
    CANCELLED: Stopped,
}


def exception(fault: int, message: str, cause: object, source: str) -> BaseException:
    """The exception for a failure. One that host code raised comes out as itself."""
    notes = getattr(cause, "__notes__", ())
    if isinstance(cause, Error):
        cause.source = cause.source or source
    elif isinstance(cause, BaseException) and source and "traced at" not in str(notes):
        cause.add_note(f"traced at {source}")
    if isinstance(cause, BaseException):
        return cause
    like: type = _BUILT_IN[fault] if fault < len(_BUILT_IN) else RuntimeError
    like = ZeroDivisionError if like is OverflowError and "by zero" in message else like
    if (key := fault if fault in _classes else like) not in _classes:
        _classes[key] = type(like.__name__, (Error, like), {"__module__": "sennit"})
    error = _classes[key](message)
    error._fault, error.source = fault, source
    return error


def describe(error: BaseException) -> tuple[int, str]:
    """The fault and the message of an exception. What is no `Exception` ends the whole run."""
    if isinstance(error, Error):
        fault, message = error._fault, str(error.args[0])
    else:
        fault = HOST if isinstance(error, Exception) else CANCELLED
        message = f"{type(error).__name__}: {error}"
    return fault, message.replace("\0", " ").encode(errors="replace").decode()


for _public in (Error, ModelError, ConfigError, Stopped):
    _public.__module__ = "sennit"
