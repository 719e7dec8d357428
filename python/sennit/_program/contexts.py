"""The `with` blocks that change how programs are traced and run."""

from __future__ import annotations

from .. import _core
from .._primitive import Evaluator, active_interpreter, evaluator
from .._state.blocks import Block, RoutingBlock
from .._state.context import Watcher, active_client, context, open_stand_ins
from .._state.errors import ArgumentTypeError
from .tracing import Tracing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any, TypeVar

    from .._primitive import Interpreter
    from .._state.blocks import Change
    from .._state.context import Context

    T = TypeVar("T")
    AnInterpreter = TypeVar("AnInterpreter", bound=Interpreter)


def fold() -> Block[None]:
    """Returns a `with` block in which a traced function computes at once, and records nothing.

    What the block computes becomes a constant of the program. Using a traced value in it raises
    `TypeError`. Outside a trace, the block changes nothing.
    """

    def choose_interpreter(current: Interpreter) -> Interpreter:
        # A user's interpreter stays, and the trace that it passes a primitive on to computes that.
        if context.get().tracing is None or _is_users(current):
            return current
        return evaluator

    def suspend_trace(outer: Context) -> Context:
        if outer.tracing is None:
            return outer
        return outer.replace(tracing=None, folding=True)

    # The interpreter changes first, while the context still shows the trace.
    return Block(None, (active_interpreter, choose_interpreter), (context, suspend_trace))


def _is_users(interpreter: Interpreter) -> bool:
    """Tells whether an interpreter is a user's, or a layer inside one."""
    return not isinstance(interpreter, (Evaluator, Tracing))


def memoize() -> Block[None]:
    """Returns a `with` block in which equal model and host calls are made only once.

    A call that is equal to one in flight waits for that one's result.
    """

    def add_memo(outer: Context) -> Context:
        # A block inside another needs no memo of its own, since the outer one sees all its calls.
        if outer.memo is not None or _is_users(active_interpreter.get()):
            return outer
        return outer.replace(memo=_core.memo_new())

    def add_layer(outer: Interpreter) -> Interpreter:
        if not _is_users(outer):
            return outer
        from .layers import MemoLayer

        return MemoLayer(outer)

    return Block(None, (context, add_memo), (active_interpreter, add_layer))


def serial_fanout() -> Block[None]:
    """Returns a `with` block in which model and host calls are made one at a time.

    They go by equation, and then by row.
    """
    return Block(None, (context, lambda outer: outer.replace(serial=True)))


def lm_client(client: T) -> Block[T]:
    """Returns a `with` block in which model calls go to `client`, and not to the runtime.

    The client needs a method `completion(messages=, model=, ...)`, an async `acompletion`, or both,
    or `TypeError` is raised. They take and give OpenAI's chat format. For `embed` it needs
    `embedding(input=, model=, ...)` or `aembedding`, in OpenAI's format for those.
    """
    methods = ("completion", "acompletion", "embedding", "aembedding")
    if not any(hasattr(client, method) for method in methods):
        raise ArgumentTypeError(
            f"a client needs a method completion or acompletion; {client!r} has none"
        )
    return RoutingBlock(client, (active_client, lambda _: client), "lm_client", open_stand_ins)


def using_interpreter(interpreter: AnInterpreter) -> Block[AnInterpreter]:
    """Returns a `with` block in which each primitive that is bound or run goes to `interpreter`."""
    change: Change = (active_interpreter, lambda _: interpreter)
    if not _is_users(interpreter):
        return Block(interpreter, change)
    return RoutingBlock(interpreter, change, "using_interpreter", open_stand_ins)


def _watching(watcher: Watcher) -> tuple[Change, Change]:
    def add_watcher(outer: Context) -> Context:
        watcher.is_layer = _is_users(active_interpreter.get())
        return outer.replace(watchers=(*outer.watchers, watcher))

    def add_layer(outer: Interpreter) -> Interpreter:
        if not _is_users(outer):
            return outer
        from .layers import WatchLayer

        return WatchLayer(outer, watcher)

    return (context, add_watcher), (active_interpreter, add_layer)


def collect(*, collection: object) -> Block[dict[Any, list[Any]]]:
    """Returns a `with` block that gives a dict, which lists the values of checkpoints by key.

    Only the checkpoints of `collection` are listed, or all of them if that is `...`. A run's values
    come when the run ends, by equation and then by row.
    """
    from collections import defaultdict

    collected: dict[Any, list[Any]] = defaultdict(list)
    return Block(collected, *_watching(Watcher(collection, collected=collected)))


class _Injection(Block[None]):
    """An `inject` block. As a decorator, it starts each call with all of its values."""

    def __init__(self, new_watcher: Callable[[], Watcher]) -> None:
        super().__init__(None, *_watching(new_watcher()))
        self._new_watcher = new_watcher

    def _for_one_call(self) -> Block[None]:
        return _Injection(self._new_watcher)


def inject(*, collection: object, values: Mapping[Any, Iterable[Any]]) -> Block[None]:
    """Returns a `with` block in which the checkpoints of `collection` give other values.

    `values` has a list for each key. Each checkpoint takes the next of those for its key, and keeps
    its own value once they are used up. A text in place of a list raises `TypeError`.
    """
    if not hasattr(values, "items"):
        raise ArgumentTypeError(f"inject takes a dict of values, not {values!r}")
    for for_key in values.values():
        if isinstance(for_key, str) or not hasattr(for_key, "__iter__"):
            raise ArgumentTypeError(f"inject takes a list of values for each key, not {for_key!r}")
    replacements = {key: list(for_key)[::-1] for key, for_key in values.items()}

    def new_watcher() -> Watcher:
        copies = {key: list(for_key) for key, for_key in replacements.items()}
        return Watcher(collection, replacements=copies)

    return _Injection(new_watcher)
