"""The state of a conversion: the objects that the function has made, and the regions that are open.

A region is code that the run may skip or repeat, and that is traced into a sub-program. It notes
the old contents of each object that it changes. So the change can be undone before another branch
is traced, and becomes a result of the sub-program.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import CellType, CodeType
from typing import Any, NamedTuple, TypeVar

from .. import _core
from .._ops.tool_keys.libraries import Libraries
from .._program import IR
from .._program.tracing import Tracing
from .values import Choice, contents_of, holds_traced, parts_of, refuse, set_contents

T = TypeVar("T")

#: Calls a function from a frame that has one of the user's lines.
Site = Callable[[Callable[[], Any]], Any]

IN_REGION = "under a traced condition, in a traced loop, or after a call in a `try`"


class Change(NamedTuple):
    """An object, and the contents that it has on some path."""

    holder: Any
    contents: Any


#: By the id of the object.
Changes = dict[int, Change]


@dataclass
class Owned:
    """What is known of an object that the converted code has made."""

    value: Any
    birth: int
    #: Whether the run may have another name for it, through which a change would not show.
    is_frozen: bool = False


@dataclass
class Conversion:
    """One call of a converted function under a trace."""

    libraries: Libraries
    #: Calls any callable as converted code does. It is given here, since all layers need it.
    call: Callable[..., Any]
    site: Site = lambda step: step()
    owned: dict[int, Owned] = field(default_factory=dict)
    clock: Iterator[int] = field(default_factory=itertools.count)
    regions: list[Region] = field(default_factory=list)
    #: For each fork whose other paths have left early, a function that joins them in again.
    forks: list[Callable[[Any], Any]] = field(default_factory=list)
    #: The number of `try` statements that would see a failure.
    open_tries: int = 0
    #: The exceptions that are being handled.
    handling: list[Any] = field(default_factory=list)
    #: The code of each call in progress, and the number of regions that were open at its start.
    calls: list[tuple[CodeType, int]] = field(default_factory=list)
    #: The lists that traced loops are going through.
    iterated: list[Any] = field(default_factory=list)
    #: The iterators that the run may or may not have advanced, by their ids.
    spent: dict[int, Any] = field(default_factory=dict)
    #: Counts the calls that may fail when the program runs.
    fallible_calls: int = 0


current: ContextVar[Conversion] = ContextVar("conversion")


class Region:
    """A sub-program that is being traced."""

    def __init__(self, *, repeats: bool = False, is_sealed: bool = False) -> None:
        self.start = next(current.get().clock)
        self.repeats = repeats
        #: Whether it is the function of a combinator, from which no change can get out.
        self.is_sealed = is_sealed
        self.builder = None if is_sealed else _core.builder_new()
        self.before: Changes = {}

    def enter(self) -> None:
        """Makes equations and changes go to this region."""
        current.get().regions.append(self)
        if self.builder is not None:
            self._block = Tracing(self.builder)
            self._block.__enter__()

    def leave(self) -> Changes:
        """Undoes the changes to older objects, and returns them. It may be entered again."""
        current.get().regions.pop()
        if self.builder is not None:
            self._block.__exit__()
        changes = {}
        for key, (holder, contents) in self.before.items():
            changes[key] = Change(holder, contents_of(holder))
            set_contents(holder, contents)
        self.before = {}
        return changes

    def run(self, step: Callable[[], T]) -> tuple[T, Changes]:
        """Calls a function inside the region, and returns its result and its changes."""
        self.enter()
        try:
            result = step()
        finally:
            changes = self.leave()
        return result, changes

    def add_input(self, input_type: Any) -> Any:
        """Gives the sub-program one more argument."""
        assert self.builder is not None
        return _core.builder_input(self.builder, None, input_type, False)

    def finish(self, result: Any) -> IR:
        """Returns the sub-program."""
        assert self.builder is not None
        program: IR = _core.builder_finish(self.builder, result)
        return program


@contextmanager
def pushed(stack: list[T], item: T) -> Iterator[None]:
    """Keeps an item on one of the conversion's stacks during a `with` block."""
    stack.append(item)
    try:
        yield
    finally:
        stack.pop()


def own(value: T, *, is_frozen: bool = False) -> T:
    """Notes that the converted code has just made an object, and returns that."""
    state = current.get()
    state.owned.setdefault(id(value), Owned(value, next(state.clock), is_frozen))
    return value


def new_cell(*contents: Any) -> CellType:
    """Returns a new variable."""
    return own(CellType(*contents))


def is_owned(value: object) -> bool:
    """Tells whether the converted code has made an object."""
    return id(value) in current.get().owned


def forget(value: object) -> None:
    """Notes that nothing will use an object again."""
    current.get().owned.pop(id(value), None)


def is_newer(value: object, region: Region) -> bool:
    """Tells whether an object was made after a region had started."""
    owned = current.get().owned.get(id(value))
    return owned is not None and owned.birth > region.start


def is_frozen(value: object) -> bool:
    """Tells whether changes to an object of the converted code are refused."""
    owned = current.get().owned.get(id(value))
    return owned is not None and owned.is_frozen


def freeze(value: Any) -> None:
    """Refuses all later changes to a value and its parts, since a copy of it has been made."""
    owned = current.get().owned.get(id(value))
    if owned is not None and not owned.is_frozen:
        owned.is_frozen = True
    elif not isinstance(value, tuple):
        return
    for part in parts_of(value):
        freeze(part)


def apply_changes(changes: Changes) -> None:
    """Gives objects the contents that they have on one path."""
    for holder, contents in changes.values():
        if is_owned(holder):
            _note_change(holder)
            set_contents(holder, contents)


def _note_change(holder: Any) -> None:
    regions = current.get().regions
    if regions and id(holder) not in regions[-1].before and not is_newer(holder, regions[-1]):
        regions[-1].before[id(holder)] = Change(holder, contents_of(holder))


def will_change(holder: Any, stored: Any = None) -> None:
    """Must come before each change to an object. It refuses one that a run could not repeat."""
    state = current.get()
    what = "variable" if type(holder) is CellType else type(holder).__name__
    if not is_owned(holder):
        if state.regions or holds_traced(stored) or holds_traced(holder):
            refuse(
                f"this changes a {what} from outside the function, which a run of the program "
                "cannot do; change a copy, such as list(items), and return that"
            )
        return

    if is_frozen(holder) and type(holder) is not Choice:
        refuse(
            f"this changes a {what} that is an argument or an item of a traced list, or that a "
            "traced condition may have given a second name; change a copy, or build a new one"
        )
    if any(region.is_sealed and not is_newer(holder, region) for region in state.regions):
        refuse(f"a function that is given to a library cannot change a {what} around it; return it")
    if any(holder is each for each in state.iterated):
        refuse(f"this changes a {what} while a loop goes through it; loop over a copy")
    _note_change(holder)


def assign(cell: CellType, value: Any) -> None:
    """Sets a variable."""
    will_change(cell, value)
    set_contents(cell, value)
