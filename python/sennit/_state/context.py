"""The context variables that `with` blocks set. `blocks` has the classes of those blocks.

They are context variables so that each thread, task and greenlet has its own.
"""

from __future__ import annotations

from _contextvars import ContextVar
from _thread import get_ident

from .. import _core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable
    from contextvars import Token
    from typing import Any, Protocol

    class Trace(Protocol):
        """A trace in progress. `_program.tracing.Tracing` implements and describes it."""

        builder: _core.Builder
        bound_at: tuple[str, int] | None
        find_original: Callable[..., Any] | None
        readers: dict[int, Any]

        def is_unwatched(self) -> bool: ...

    class Caller(Protocol):
        """Sync host code in progress. `_driver.serving.SyncCall` implements and describes it."""

        def can_wait_for(self, run: Any) -> bool: ...
        def wait_for(self, run: Any) -> None: ...

    class CallHook(Protocol):
        """A runtime's hook. `_driver.hook.Hook` implements and describes it."""

        def tell(self, variables: Any, record: Any, error: BaseException | None) -> None: ...


class Entry:
    """One thread's or task's stay in a block that decides where calls go."""

    __slots__ = ("name", "runtime", "thread", "tokens")

    def __init__(self, name: str, runtime: _core.RuntimeHandle | None) -> None:
        self.name = name  #: What users call the block.
        self.runtime = runtime  #: None for a stand-in, which is a client or an interpreter.
        self.thread = get_ident()
        self.tokens: list[Token[Any]] = []


# These three are for all threads, so that `_driver.strays` can tell of a call that passes a block.

#: The entries of the `with Runtime` blocks that users have open.
open_runtimes: set[Entry] = set()
#: The entries of the `lm_client` and `using_interpreter` blocks that are open.
open_stand_ins: set[Entry] = set()
#: An entry for each session that has called users' code, which may start threads, in a runtime.
hosting_runtimes: set[Entry] = set()

#: The entries that this thread or task is inside, the innermost last.
own_entries: ContextVar[tuple[Entry, ...]] = ContextVar("own_entries", default=())


class Watcher:
    """A `collect` or an `inject` block, which watches the checkpoints of one collection."""

    def __init__(
        self,
        collection: object,
        *,
        collected: dict[Any, list[Any]] | None = None,
        replacements: dict[Any, list[Any]] | None = None,
    ) -> None:
        self.collection = collection  #: `...` stands for all collections.
        self.collected = collected  #: For `collect`: the values seen, by key.
        self.replacements = replacements  #: For `inject`: the values left, by key, the next last.
        #: Whether an interpreter of `_program.layers` does the watching, and not the run or trace.
        self.is_layer = False

    def watches(self, params: dict[str, Any]) -> bool:
        """Tells whether the checkpoint with these params is in the collection."""
        return self.collection is ... or bool(self.collection == params.get("collection"))

    def collects(self, params: dict[str, Any]) -> bool:
        """Tells whether this is a `collect` block that lists the checkpoint with these params."""
        return self.collected is not None and self.watches(params)

    def take_replacement(self, params: dict[str, Any]) -> Any:
        """Uses up and returns the next value for this checkpoint, or else `_core.MISSING`."""
        if not self.replacements or not self.watches(params):
            return _core.MISSING
        values = self.replacements.get(params.get("key"))
        if not values:
            return _core.MISSING
        return values.pop()


class Context:
    """What the `with` blocks around a call have set. An instance never changes."""

    def __init__(self) -> None:
        #: The innermost trace, unless a `fold` block has suspended it.
        self.tracing: Trace | None = None
        #: Whether a `fold` block has suspended a trace.
        self.folding = False
        #: Whether model and host calls are to be made one at a time.
        self.serial = False
        #: None stands for the process's own runtime.
        self.runtime: _core.RuntimeHandle | None = None
        #: The runtime's `on_call` hook, and its setting `dry_run`.
        self.hook: CallHook | None = None
        self.dry_run = False
        self.memo: _core.Memo | None = None
        #: The `collect` and `inject` blocks, the innermost last.
        self.watchers: tuple[Watcher, ...] = ()

        # The rest is set only inside host code that a run has called.

        #: The request that the code answers.
        self.parent: _core.Scope | None = None
        #: The code's own call, if it may give the thread back to the driver while it waits.
        self.caller: Caller | None = None
        #: The flags that pass from the request to the runs that the code starts.
        self.inherited_flags = 0
        #: For each `collect` block, the checkpoints that the runs in progress have seen for it.
        self.checkpoint_logs: dict[Watcher, list[Any]] = {}
        #: If there are such logs, the place of the request among their checkpoints.
        self.order = b""

    def replace(self, **changes: object) -> Context:
        """Returns a copy with some fields changed."""
        changed = object.__new__(Context)
        # With `|` the copy would share its keys, and Python reads such attributes more slowly.
        changed.__dict__ = {**self.__dict__, **changes}
        return changed

    def take_replacement(self, params: dict[str, Any]) -> Any:
        """Returns the innermost `inject` block's value for a checkpoint, or `_core.MISSING`."""
        for watcher in reversed(self.watchers):
            if watcher.is_layer:
                continue
            value = watcher.take_replacement(params)
            if value is not _core.MISSING:
                return value
        return _core.MISSING

    def collectors(self, params: dict[str, Any]) -> list[Watcher]:
        """Returns the `collect` blocks for which the run or the trace is to list a checkpoint."""
        return [each for each in self.watchers if each.collects(params) and not each.is_layer]


context: ContextVar[Context] = ContextVar("sennit", default=Context())

#: The tags for the equations that are traced now. In a rule, they include those of its equation.
active_tags: ContextVar[frozenset[Hashable]] = ContextVar("active_tags", default=frozenset())

#: The client of the innermost `lm_client` block, or None.
active_client: ContextVar[Any] = ContextVar("active_client", default=None)


def in_fixed_order(tags: frozenset[Hashable]) -> tuple[Hashable, ...]:
    """Returns tags in an order that is the same in every process."""
    return tuple(sorted(tags, key=repr))


def sorted_tags() -> tuple[Hashable, ...]:
    """Returns the active tags, in that order."""
    tags = active_tags.get()
    if not tags:
        return ()
    return in_fixed_order(tags)
