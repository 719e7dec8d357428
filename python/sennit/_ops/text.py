"""Making and comparing texts."""

from __future__ import annotations

from .._primitive import bind, built_in
from .._tracer import Tracer, concat_p, match_p

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

format_p = built_in("format")

# The engine knows the attributes of these.
_PLAIN_CLASSES = frozenset({Tracer, str, int, float, bool})


def format(template: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Returns `template.format(*args, **kwargs)`, for values that may be traced.

    Use it in place of an f-string. The template may be a param, and must then use each value.
    """
    if isinstance(template, Tracer):
        return bind(format_p, (args, tuple(kwargs.values()), template), {"keys": tuple(kwargs)})

    values = (*args, *kwargs.values()) if kwargs else args
    for value in values:
        if type(value) not in _PLAIN_CLASSES and isinstance(template, str):
            from .attributes import with_hidden_attributes

            template, kwargs = with_hidden_attributes(template, args, kwargs)
            break
    if not kwargs:
        return bind(format_p, (args, ()), {"template": template, "keys": ()})
    named = tuple(kwargs.values())
    return bind(format_p, (args, named), {"template": template, "keys": tuple(kwargs)})


def concat(*texts: Any) -> Any:
    """Returns the texts, joined end to end."""
    return bind(concat_p, texts, {})


def match(a: Any, b: Any, /) -> Any:
    """Returns whether two values are equal."""
    return bind(match_p, (a, b), {})
