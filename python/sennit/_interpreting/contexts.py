"""Contexts, and the options that say how one goes through control flow."""

from __future__ import annotations

import dataclasses
import enum
import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    # With a default, an annotation need not name the context's class.
    Context = TypeVar("Context", default=Any)
else:
    from typing import TypeVar

    Context = TypeVar("Context")

Pairwise = Callable[[Any, Any], Any]


class InterpreterContext:
    """A base class for contexts. Any other class with `push` and `pop` serves as well.

    Register a subclass as a tree. Its data fields are computed by the program, and its meta fields
    are known while the program is built.
    """

    def push(self) -> Self:
        """Returns the context that a loop starts from. By default, that is this one."""
        return self

    def pop(self) -> Self:
        """Returns the context that holds after a loop. By default, that is this one."""
        return self


def _can_call_without_arguments(ctx: Any, method_name: str) -> bool:
    # A traced record answers for any attribute, so its class is asked first.
    if not hasattr(type(ctx), method_name):
        return False
    try:
        inspect.signature(getattr(ctx, method_name)).bind()
    except (TypeError, ValueError):
        return False
    return True


def _has_push_and_pop(ctx: Any) -> bool:
    """A list has a `pop`, and a user's stack a `push(item)`, which are not meant for loops."""
    if isinstance(ctx, InterpreterContext):
        return True
    return _can_call_without_arguments(ctx, "push") and _can_call_without_arguments(ctx, "pop")


def push(ctx: Any) -> Any:
    """Returns the context that a loop starts from."""
    return ctx.push() if _has_push_and_pop(ctx) else ctx


def pop(ctx: Any) -> Any:
    """Returns the context that holds after a loop."""
    return ctx.pop() if _has_push_and_pop(ctx) else ctx


class ScanSemantics(enum.Enum):
    """Says what becomes of the leaves that a scan's body adds to the context.

    With `CARRY` they go from step to step, and with `RESULT` those of all the steps are stacked.
    """

    CARRY = "carry"
    RESULT = "result"


@dataclasses.dataclass(frozen=True)
class Uninitialized:
    """Stands for a leaf that a loop's body adds, which the initializer must give a first value.

    It has the leaf's `shape` and `dtype`. The dtype of a text is `str`, and that of anything else
    that is no number is `object`.
    """

    shape: tuple[int, ...]
    dtype: Any


class Threading(NamedTuple):
    """The options of a default handler."""

    initializer: Pairwise | None = None
    updater: Pairwise | None = None
    #: Whether a scan stacks what its body adds to the context, or the fields for which it does.
    stacked: bool | list[str] = False
    combiner: Callable[[list[Any]], Any] | None = None

    # These are for `shard_map`, and each takes a context.
    declare_in_specs: Callable[[Any], Any] | None = None
    declare_out_specs: Callable[[Any], Any] | None = None
    reduce: Callable[[Any], Any] | None = None


NO_THREADING = Threading()


def stacked_fields(choice: ScanSemantics | Mapping[str, ScanSemantics]) -> bool | list[str]:
    """Returns `Threading.stacked` for the `threading` option of a scan's handler."""
    if isinstance(choice, Mapping):
        return [field for field, semantics in choice.items() if semantics is ScanSemantics.RESULT]
    return choice is ScanSemantics.RESULT
