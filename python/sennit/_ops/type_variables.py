"""The type variables by which a class that wraps a user's function keeps its signature."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    # With defaults, a bare `Tool` is a whole annotation. Type checkers have this module built in.
    from typing_extensions import ParamSpec, TypeVar

    Parameters = ParamSpec("Parameters", default=...)
    Result = TypeVar("Result", default=Any)
else:
    from typing import ParamSpec, TypeVar

    Parameters = ParamSpec("Parameters")
    Result = TypeVar("Result")
