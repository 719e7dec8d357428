"""Takes an interpreter through JAX's programs. Only this package imports JAX, and only on need.

JAX's programs are Python objects, so the engine cannot walk them. `walk` does that. `calls`,
`branches`, `loops` and `shards` rebuild control flow with a context, and give it the meaning that
it has in src/transform/reinterpret.
"""

from jax.errors import JAXTypeError as NeedsConcreteValue
from jax.extend.core import JaxprEqn
from jax.tree import leaves

from .functions import is_array, trace_call
from .programs import keep, sub_programs
from .versions import watch_primitives
from .walk import enter, interpret

__all__ = [
    "JaxprEqn", "NeedsConcreteValue", "enter", "interpret", "is_array",
    "keep", "leaves", "sub_programs", "trace_call", "watch_primitives",
]  # fmt: skip
