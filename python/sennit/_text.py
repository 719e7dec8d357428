"""The primitives on text, and those that only mark a value."""

from __future__ import annotations

from ._binding import bind, built_in, factor_p
from ._values import Tracer, concat_p, match_p

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    T = TypeVar("T")

format_p, depends_p, stop_gradient_p = map(built_in, ("format", "depends", "stop_gradient"))


def format(template: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`str.format` for traced values. The template may be a param; it must then use each value."""
    values = args, tuple(kwargs.values())
    if type(template) is Tracer:
        return bind(format_p, (*values, template), {"keys": tuple(kwargs)})
    return bind(format_p, values, {"template": template, "keys": tuple(kwargs)})


def concat(*texts: Any) -> Any:
    """The texts, end to end."""
    return bind(concat_p, texts, {})


def match(a: Any, b: Any, /) -> Any:
    """Whether two values are equal."""
    return bind(match_p, (a, b), {})


def stop_gradient(value: T, /) -> T:
    """Gives `value` back, and lets no feedback or tangent through."""
    stopped: T = bind(stop_gradient_p, value, {})
    return stopped


def depends(value: T, /, *deps: Any) -> T:
    """Gives `value` back once `deps` have been computed."""
    later: T = bind(depends_p, (value, deps), {})
    return later


def factor(weight: Any, /, *, name: object = None) -> None:
    """Multiplies the weight that `weighted` gives by a finite number of at least 0."""
    bind(factor_p, weight, {"name": name})
