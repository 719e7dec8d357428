"""Programs: tracing a function into one, looking into it, transforming it and calling it.

This is the first layer that knows every class of handle, so importing it sets the extension up.
Equations and variables are loaded only when something looks into a program.
"""

from . import hooks
from .ir import IR, build, load, loads, param, trace

__all__ = ["IR", "build", "load", "loads", "param", "trace"]

hooks.install()
