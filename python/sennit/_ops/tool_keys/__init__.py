"""The keys under which a journal has a tool's results. They follow what the tool reads.

If all of that is known, the key is certain, and a result that is stored under it serves any run.
Otherwise the tool is called again. Its results are still stored, under an uncertain key, which
serves only the runs that may call no tool: those that are offline, or replayed for feedback.
"""

from __future__ import annotations

import functools
import hashlib
import inspect
import warnings
import weakref
from collections.abc import Callable
from typing import Any

from .libraries import Libraries
from .reading import Pin, Reading
from .source import SourceKey
from .variables import Place, Variable

_UNCERTAIN = "uncertain "

# The keys of all the tools that are alive, by their ids.
_all_keys: weakref.WeakValueDictionary[int, ToolKeys] = weakref.WeakValueDictionary()


class ToolKeys:
    """The keys of one tool. `run` is any object that stands for a run, and lives as long."""

    def __init__(
        self, function: Callable[..., Any], name: str, hints: dict[str, Any], version: str | None
    ) -> None:
        self.function = function
        self.version = version
        self._name = name
        # The classes in its annotations have code too, which it calls through its arguments.
        self._roots = (Variable(self, name, function), Variable(self, "an annotation", hints))
        self._libraries = Libraries(getattr(inspect.unwrap(function), "__module__", None) or "")
        self._source_key = SourceKey(function)
        self._pins: dict[Place, Pin] = {}
        self._readings: weakref.WeakKeyDictionary[object, Reading] = weakref.WeakKeyDictionary()
        self._warnings_given: set[str] = set()
        _all_keys[id(self)] = self

    def to_recall(self, run: object, *, replay_only: bool) -> list[str]:
        """Returns the keys whose results may serve a call now, the best first."""
        reading = self._reading_in(run)
        digest = self._digest(reading)
        reading.count_calls(1)
        is_certain = self._is_certain(reading)
        if replay_only:
            # An uncertain run stores under the certain key until it finds that something changes.
            keys = [digest, _UNCERTAIN + digest] if is_certain else [_UNCERTAIN + digest, digest]
            return [*keys, self._source_key.digest]
        if not is_certain:
            # Nothing is under this key. Asking finds trouble with the journal before the call.
            return [_UNCERTAIN]
        return [digest, self._source_key.digest] if reading.source_key_serves else [digest]

    def to_store(self, run: object) -> tuple[str, bool]:
        """Returns the key for the result of a call that has just ended, and if it is certain."""
        reading = self._reading_in(run)
        digest = self._digest(reading)
        reading.count_calls(-1)
        if self._is_certain(reading):
            return digest, True
        self._warn_once(
            "called again",
            f"the tool {self._name} is called again in each run, because sennit cannot know all "
            f'that it reads: {reading.doubt}. Give it a version="1" to have its results replayed '
            "until you change that, or journal=False to keep none",
        )
        return _UNCERTAIN + digest, False

    def note_replay(self, run: object, key: str) -> None:
        """Warns if a result that has been found under that key may be out of date."""
        reading = self._reading_in(run)
        reading.count_calls(-1)
        if key == self._source_key.digest and not reading.source_key_serves:
            self._warn_once(
                "older journal",
                f"the results of the tool {self._name} are replayed from an older journal, which "
                "does not tell whether what the tool reads has changed",
            )

    def _is_certain(self, reading: Reading) -> bool:
        return reading.doubt is None or self.version is not None

    def _digest(self, reading: Reading) -> str:
        return hashlib.sha256(reading.digest() + ascii(self.version).encode()).hexdigest()

    def _reading_in(self, run: object) -> Reading:
        reading = self._readings.get(run)
        if reading is None:
            # Calls that start together share one reading, so that large values are walked once.
            new = Reading(self._roots, self._libraries, self._pins)
            reading = self._readings.setdefault(run, new)
        if reading.source_key_serves is None:
            with reading.first_look:
                self._take_first_look(reading)
        return reading

    def _take_first_look(self, reading: Reading) -> None:
        if reading.source_key_serves is not None:
            return  # Another call has come first.
        reading.digest()
        reading.pin_what_is_written()
        shared_write = self._write_that_others_read(reading)
        if shared_write is not None:
            reading.raise_doubt(shared_write)
        if reading.doubt is None and self.version is None:
            reading.source_key_serves = self._source_key.covers(reading.functions, self._libraries)
        else:
            reading.source_key_serves = False

    def _write_that_others_read(self, reading: Reading) -> str | None:
        """A replay would leave such a write out, and the other tool would then miss it."""
        if not reading.writes:
            return None
        for reference in _all_keys.valuerefs():
            other = reference()
            if other is None or other is self:
                continue
            for place, variable in reading.writes.items():
                if place in other._variables_read:
                    return f"it changes {variable.name}, which {other._name} reads"
        return None

    @functools.cached_property
    def _variables_read(self) -> dict[Place, object]:
        reading = Reading(self._roots, self._libraries, {})
        reading.digest()
        return reading.holders()

    def _warn_once(self, subject: str, message: str) -> None:
        """The warning points to the tool, since it may come from a thread of sennit's own."""
        if subject in self._warnings_given:
            return
        self._warnings_given.add(subject)
        code = getattr(inspect.unwrap(self.function), "__code__", None)
        if code is None:
            warnings.warn(message, stacklevel=1)
        else:
            warnings.warn_explicit(message, UserWarning, code.co_filename, code.co_firstlineno)
