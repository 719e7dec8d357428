"""Gives a program's results the classes that the engine does not hold, as a date is a text there.

A trace notes a reader for each traced value that needs one, and a program keeps those of its
results. The engine does not know of them, so saving drops them.
"""

from __future__ import annotations

from .. import _core
from .._state.context import context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    #: By the id of a traced value: that value, which keeps the id its own, and its reader.
    Noted = dict[int, tuple[Any, "Reader"]]


class Reader:
    """`read` makes an instance of a held value. `hint` tells converted code what it makes."""

    def __init__(self, read: Callable[[Any], Any], hint: Any) -> None:
        self.read = read
        self.hint = hint

    def read_or_note(self, value: Any) -> Any:
        """Reads a value, or if it is traced, notes how to read it should it become a result."""
        tracing = context.get().tracing
        if tracing is not None and isinstance(value, _core.Handle):
            tracing.readers[id(value)] = (value, self)
        return self.read(value)


def _parts_of(tree: Any) -> dict[Any, Any]:
    if type(tree) is dict:
        return tree
    return dict(enumerate(tree)) if type(tree) in (tuple, list) else {}


def _with_parts(tree: Any, change: Callable[[Any, Any], Any]) -> Any:
    parts = {key: change(key, part) for key, part in _parts_of(tree).items()}
    if not parts:
        return tree
    return parts if type(tree) is dict else type(tree)(parts.values())


class ResultReader:
    """The readers of a program's result. `depth` counts the batches around each of its leaves."""

    def __init__(self, readers: Any, depth: int = 0) -> None:
        self._readers = readers  # A reader, or a dict of such trees for some of the parts.
        self._depth = depth

    @property
    def hint(self) -> Any:
        """The hint of the whole result, or None unless that is one value of one row."""
        is_whole = self._depth == 0 and isinstance(self._readers, Reader)
        return self._readers.hint if is_whole else None

    def batched(self) -> ResultReader:
        """Returns the reader for the program's batch."""
        return ResultReader(self._readers, self._depth + 1)

    def read(self, result: Any) -> Any:
        """Returns a result with its instances."""
        return self._read(self._readers, self._depth, result)

    def _read(self, readers: Any, depth: int, value: Any) -> Any:
        if readers is None:
            return value
        if type(readers) is dict:
            return _with_parts(value, lambda key, part: self._read(readers.get(key), depth, part))
        if depth == 0:
            return readers.read_or_note(value)
        return _with_parts(value, lambda _, row: self._read(readers, depth - 1, row))


def _readers_in(tree: Any, noted: Noted) -> Any:
    if id(tree) in noted:
        _, reader = noted[id(tree)]
        return reader
    readers = {key: _readers_in(part, noted) for key, part in _parts_of(tree).items()}
    return readers if any(readers.values()) else None


def noted_hints(tree: Any) -> Any:
    """Returns the hints of the readers that the trace in progress has noted for a tree."""
    tracing = context.get().tracing
    if tracing is not None and id(tree) in tracing.readers:
        _, reader = tracing.readers[id(tree)]
        return reader.hint
    return {key: noted_hints(part) for key, part in _parts_of(tree).items()} or None


def reader_for(result: Any, noted: Noted) -> ResultReader | None:
    """Returns the reader for what a traced function has returned, or None if it needs none."""
    readers = _readers_in(result, noted)
    return None if readers is None else ResultReader(readers)
