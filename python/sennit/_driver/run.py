"""One call of a program: what it was given, the contexts that it began in, and how it ended."""

from __future__ import annotations

from _contextvars import copy_context

from .. import _core
from .._primitive import (
    Evaluator,
    active_interpreter,
    checkpoint_p,
    refusal_by,
    refuse_traced_while_folding,
)
from .._state.context import active_client, context, hosting_runtimes, open_runtimes, open_stand_ins
from .._state.errors import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .._primitive import Prim
    from .._state.context import Watcher
    from .runtime import Runtime


class SeenCheckpoint:
    """A checkpoint that a run has passed."""

    __slots__ = ("key", "order", "value")

    def __init__(self, order: bytes, key: object, value: object) -> None:
        self.order = order  #: It sorts checkpoints by equation and then by row.
        self.key = key
        self.value = value


def _may_be_stray(runtime: _core.RuntimeHandle | None) -> bool:
    """Tells quickly whether any block is open that a run with this runtime could be passing."""
    if open_stand_ins:
        return True
    return runtime is None and bool(open_runtimes or hosting_runtimes)


class Run:
    """One call of a program, with the contexts that were active when it began."""

    def __init__(
        self,
        ir: Any,
        args: tuple[Any, ...],
        runtime: Runtime | None = None,
        on_error: str = "raise",
    ) -> None:
        if on_error not in ("raise", "keep"):
            raise ValueError(f'on_error must be "raise" or "keep", not {on_error!r}')
        now = context.get()
        refuse_traced_while_folding(now, args)

        self.ir = ir
        self.args = args
        #: The client that answers its model calls in place of the runtime, or None.
        self.client = active_client.get()
        interpreter = active_interpreter.get()
        #: The user's interpreter that answers for each of its equations, or None.
        self.interpreter = None if isinstance(interpreter, Evaluator) else interpreter

        # A `collect` block gets its values when the outermost run inside it ends. So this run
        # keeps the log for each block that no run around it does.
        self._own_logs: dict[Watcher, list[SeenCheckpoint]] = {}
        for watcher in now.watchers:
            if watcher.collected is not None and watcher not in now.checkpoint_logs:
                self._own_logs[watcher] = []
        if self._own_logs:
            now = now.replace(checkpoint_logs=now.checkpoint_logs | self._own_logs)
        if runtime is not None:
            now = now.replace(**runtime._context_fields)
        if self.client is None and _may_be_stray(now.runtime):
            from .strays import warn_of_stray_run

            warn_of_stray_run(ir, now.runtime)

        self.context = now
        #: All the caller's context variables. The host code that it calls runs in a copy of them.
        self.variables = copy_context()
        self.flags = self._choose_flags(on_error)

        #: The engine's run, from its start until it is done.
        self.reference: _core.Reference | None = None
        #: The tasks and futures that are at work on its requests.
        self.futures: set[Any] = set()
        #: The addresses of tools' calls that the journal has answered, until the hook is told.
        self.replayed_tools: set[str] = set()
        #: It is called when the run is done.
        self.on_done: Callable[[], object] | None = None
        self.is_done = False
        self._failed = False
        self._result: Any = None

    def _choose_flags(self, on_error: str) -> int:
        flags = self.context.inherited_flags
        if on_error == "keep":
            flags |= _core.RUN_KEEP
        if self.context.serial:
            flags |= _core.RUN_SERIAL
        if self.client is not None:
            flags |= _core.RUN_OWN_MODELS
        if self.interpreter is not None:
            flags |= _core.RUN_EQUATIONS | _core.RUN_SEQUENTIAL
        for watcher in self.context.watchers:
            flags |= _core.RUN_CHECKPOINTS
            if watcher.replacements:
                flags |= _core.RUN_SEQUENTIAL  # Its values must be used in a fixed order.
        return flags

    def tell_hook(self, record: dict[str, Any], error: BaseException | None) -> None:
        """Tells the runtime's hook of a call that has ended, given the engine's record of it."""
        # The engine cannot know where the result of a tool has come from.
        address = record.pop("address")
        if address in self.replayed_tools:
            self.replayed_tools.remove(address)
            record.update(replayed=True, attempts=0, cost=0.0)
        if self.context.hook is not None:
            self.context.hook.tell(self.variables, record, error)

    def finish(self, result: Any, *, failed: bool) -> None:
        """Records the run's result, which is an exception if it has failed."""
        self.is_done = True
        self._failed = failed
        self._result = result
        if self.on_done is not None:
            self.on_done()

    def take_result(self) -> Any:
        """Returns the result of a run that is done, or raises its exception. Call it only once."""
        self.deliver_checkpoints()
        result = self._result
        self._result = None  # An exception's traceback holds this run, which would make a cycle.
        if self._failed:
            raise result
        return self.ir._read(result)

    def deliver_checkpoints(self) -> None:
        """Gives each `collect` block the values that this run has logged for it."""
        for watcher, log in self._own_logs.items():
            assert watcher.collected is not None
            for checkpoint in sorted(log, key=lambda seen: seen.order):
                watcher.collected[checkpoint.key].append(checkpoint.value)


def run_of_primitive(prim: Prim, tree: Any, params: dict[str, Any]) -> Run:
    """Returns a run of one equation, which any interpreter that is active has already seen."""
    try:
        program = _core.prim_as_program(prim._reference, tree, params)
    except Error as error:
        raise refusal_by(prim, params, error) from None
    run = Run(program, ())
    run.flags |= _core.RUN_INNER
    if prim is checkpoint_p:
        # A checkpoint comes as a request even so, and must then go to the watchers.
        run.interpreter = None
    return run
