"""Programs: tracing a function into one, looking into it, transforming it and calling it.

This is the first layer that knows every class of handle, so importing it sets the extension up.
"""

from . import hooks
from .equation import IREqn, equation_at
from .ir import IR, build, load, loads, param, trace
from .variable import IRVar

__all__ = ["IR", "IREqn", "IRVar", "build", "equation_at", "load", "loads", "param", "trace"]

hooks.install()
