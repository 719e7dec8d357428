"""The primitives that compute nothing, and only mark a value for a transform or for the run."""

from __future__ import annotations

from .._primitive import bind, built_in, checkpoint_p, factor_p

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable
    from typing import Any, TypeVar

    T = TypeVar("T")


def stop_gradient(value: T, /) -> T:
    """Returns `value`, and lets no feedback or tangent through."""
    stopped: T = bind(built_in("stop_gradient"), value, {})
    return stopped


def depends(value: T, /, *deps: Any) -> T:
    """Returns `value` once `deps` have been computed, so that whatever uses it waits for them."""
    delayed: T = bind(built_in("depends"), (value, deps), {})
    return delayed


def factor(weight: Any, /, *, name: object = None) -> None:
    """Multiplies the weight that `weighted` gives by `weight`, a finite number of at least 0.

    `name` labels the equation.
    """
    bind(factor_p, weight, {"name": name})


def checkpoint(value: T, /, *, key: Hashable, collection: Hashable = None) -> T:
    """Returns `value`, and marks it so that `collect` can list it and `inject` can replace it.

    Both choose checkpoints by `collection`, and tell them apart by `key`. If either argument is not
    hashable, `TypeError` is raised.
    """
    hash((key, collection))  # This raises now, and not in the middle of a run.
    marked: T = bind(checkpoint_p, value, {"key": key, "collection": collection})
    return marked
