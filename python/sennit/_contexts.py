"""The `with` blocks that change how programs are traced and run."""

from __future__ import annotations

from . import _core
from ._binding import (
    Block,
    Interpreter,
    active_client,
    active_interpreter,
    active_tags,
    bind,
    checkpoint_p,
    context,
    evaluator,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable, Mapping
    from typing import Any, TypeVar

    T = TypeVar("T")
    AnInterpreter = TypeVar("AnInterpreter", bound=Interpreter)


def fold() -> Block[None]:
    """Inside a trace, computes at once instead of recording. It cannot use traced values."""
    return Block(
        None,
        (active_interpreter, lambda top: evaluator if context.get().tracing else top),
        (context, lambda now: now.but(tracing=None, folding=bool(now.tracing) or now.folding)),
    )


def tag(*tags: Hashable) -> Block[tuple[Hashable, ...]]:
    """Puts tags on the equations that are traced in the block."""
    added = frozenset(tags)
    return Block(tags, (active_tags, lambda before: before | added))


def memoize() -> Block[None]:
    """Makes equal model and host calls once within the block, also while they are in flight."""
    return Block(None, (context, lambda now: now.but(memo=_core.memo_new())))


def serial_fanout() -> Block[None]:
    """Makes model and host calls one at a time, by equation and then by row."""
    return Block(None, (context, lambda now: now.but(serial=True)))


def lm_client(client: T) -> Block[T]:
    """Hands model calls to `client.completion(messages=, model=, ...)`, or to its `acompletion`."""
    if not hasattr(client, "completion") and not hasattr(client, "acompletion"):
        raise TypeError(f"a client needs a method completion or acompletion; {client!r} has none")
    return Block(client, (active_client, lambda _: client))


def using_interpreter(interpreter: AnInterpreter) -> Block[AnInterpreter]:
    """Hands each primitive that is bound or run in the block to the interpreter."""
    return Block(interpreter, (active_interpreter, lambda _: interpreter))


def checkpoint(value: T, /, *, key: Hashable, collection: Hashable = None) -> T:
    """Gives `value` back, and marks it so that `collect` can list it and `inject` replace it."""
    hash((key, collection))
    marked: T = bind(checkpoint_p, value, {"key": key, "collection": collection})
    return marked


class Watcher:
    def __init__(self, collection: object, seen: Any = None, planned: Any = None) -> None:
        self.collection, self.seen, self.planned = collection, seen, planned

    def watches(self, params: dict[str, Any]) -> bool:
        return self.collection is ... or bool(self.collection == params.get("collection"))

    def replacement(self, params: dict[str, Any]) -> tuple[Any, ...]:
        """A tuple of the next value to put in, if there is one."""
        values = self.planned and self.watches(params) and self.planned.get(params.get("key"))
        return (values.pop(),) if values else ()

    def block(self, given: T) -> Block[T]:
        return Block(given, (context, lambda now: now.but(watchers=(*now.watchers, self))))


def collect(*, collection: object) -> Block[dict[Any, list[Any]]]:
    """Gives a dict that lists, by key, the checkpoints of a collection (`...` for all).

    A run's values come when it ends, by equation and then by row.
    """
    from collections import defaultdict

    seen: dict[Any, list[Any]] = defaultdict(list)
    return Watcher(collection, seen=seen).block(seen)


def inject(*, collection: object, values: Mapping[Any, Iterable[Any]]) -> Block[None]:
    """Replaces the checkpoints of a collection by the values for their key, while those last."""
    if any(isinstance(each, str) for each in values.values()):
        raise TypeError("inject takes a list of values for each key")
    planned = {key: list(each)[::-1] for key, each in values.items()}
    return Watcher(collection, planned=planned).block(None)
