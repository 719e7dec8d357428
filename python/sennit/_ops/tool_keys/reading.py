"""What one tool reads during one run, which is looked at before and after each of its calls.
A large value is walked only once, and again if it is replaced or its length changes.

A variable that changes in the course of a run, such as a cache, has no one value that the results
could be stored under. It is then pinned: it counts as it first was, and the key is uncertain.
"""

from __future__ import annotations

import threading
import types
from collections.abc import Iterable
from typing import Any, NamedTuple

from .digests import Walk
from .libraries import Libraries
from .variables import Place, Variable

# The digests of cached properties with the values that tools' calls have been seen to give them.
_computed_properties: set[bytes] = set()


class Pin(NamedTuple):
    """The digest that a changing variable goes on counting with."""

    holder: object  #: It keeps the variable's place from being taken by another.
    name: str
    digest: bytes


class _FirstSight(NamedTuple):
    variable: Variable
    digest: bytes
    is_large: bool
    length: int

    def seems_to_be(self, value: Any) -> bool:
        """Tells whether a value is the one that was seen, as far as is quick to find out."""
        return value is self.variable.value and _length_of(value) == self.length


def _length_of(value: Any) -> int:
    return len(value) if isinstance(value, (list, dict, set)) else 0


class Reading:
    """What has been seen of a tool's variables in one run. Any thread may use it."""

    def __init__(
        self, roots: Iterable[Variable], libraries: Libraries, pins: dict[Place, Pin]
    ) -> None:
        self._roots = tuple(roots)
        self._libraries = libraries
        self._pins = pins  # They outlast the run.
        self._first_sights: dict[Place, _FirstSight] = {}
        self._empty_caches: set[Place] = set()
        self._calls_under_way = 0
        self._counting = threading.Lock()

        #: It is held for the first walk, before whose end no call may change anything.
        self.first_look = threading.Lock()
        #: Why the digest does not cover all that the tool reads. It is None while it does.
        self.doubt: str | None = None
        #: The variables that the tool's code only writes to, at one place or more.
        self.writes: dict[Place, Variable] = {}
        #: The user's functions that the tool leads to, with its own.
        self.functions: set[types.FunctionType] = set()
        #: Whether results under the key of the tool's source are good. It is None until known.
        self.source_key_serves: bool | None = None

    def digest(self) -> bytes:
        """Walks all that the tool reads. The result is the same each time, but `doubt` may rise."""
        walk = Walk(self._libraries, self)
        return b"".join([walk.variable(root) for root in self._roots])

    def count_calls(self, change: int) -> None:
        """Takes 1 when a call has been looked at, and -1 when it has its result."""
        with self._counting:
            self._calls_under_way += change

    def pin_what_is_written(self) -> None:
        """Pins what the code both reads and writes. A change in a large value would not show."""
        for place in self.writes.keys() & self._first_sights.keys():
            self._pin(self._first_sights[place])

    def holders(self) -> dict[Place, object]:
        """Returns the holder of each variable that has been read."""
        return {place: sight.variable.holder for place, sight in self._first_sights.items()}

    def raise_doubt(self, reason: str) -> None:
        """Makes the key uncertain for the rest of the run. The first reason is kept."""
        if self.doubt is None:
            self.doubt = reason

    def _pin(self, sight: _FirstSight) -> None:
        variable = sight.variable
        self._pins.setdefault(variable.place, Pin(variable.holder, variable.name, sight.digest))
        self._doubt_changing(variable.name)

    def _doubt_changing(self, name: str) -> None:
        self.raise_doubt(f"{name} changes while it runs")

    # ---- What a walk calls ----

    def known_digest(self, variable: Variable) -> bytes | None:
        """Returns the digest that a variable counts with, unless its value has to be walked."""
        pin = self._pins.get(variable.place)
        if pin is not None:
            self._doubt_changing(pin.name)
            return pin.digest
        first = self._first_sights.get(variable.place)
        if first is not None and first.is_large and first.seems_to_be(variable.value):
            return first.digest
        return None

    def settle(self, variable: Variable, digest: bytes, *, is_large: bool) -> bytes:
        """Takes the digest of a variable's value, and returns the one that it counts with."""
        first = self._first_sights.get(variable.place)
        if first is None:
            sight = _FirstSight(variable, digest, is_large, _length_of(variable.value))
            first = self._first_sights.setdefault(variable.place, sight)
        if digest != first.digest:
            self._pin(first)
        return first.digest

    def note_empty_cache(self, cache: Variable) -> None:
        """Notes a cached property that has no value yet."""
        self._empty_caches.add(cache.place)

    def is_computed(self, cache: Variable, digest: bytes) -> bool:
        """Tells whether a cached property is known to hold what its method would give now.

        That is learnt when it gets a value during a call. `digest` is of the method and the value.
        """
        if cache.place in self._empty_caches and self._calls_under_way > 0:
            _computed_properties.add(digest)
        self._empty_caches.discard(cache.place)
        return digest in _computed_properties

    def note_write(self, variable: Variable) -> None:
        """Notes a use of a variable that reads nothing from it."""
        self.writes[variable.place] = variable

    def note_function(self, function: types.FunctionType) -> None:
        """Notes one of the user's functions."""
        self.functions.add(function)
