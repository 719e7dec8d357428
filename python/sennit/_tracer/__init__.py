"""The engine's values that Python has no type for, and what Python's operators do with them.

`base` and `values` are loaded with the package. `values` loads each of the other modules when an
operator or an attribute first needs it.
"""

from .base import AttachedFloat, AttachedText, Image, Operand, Zero, as_field, unpack, unpack_p
from .values import Array, Tracer, concat_p, match_p

__all__ = [
    "Array", "AttachedFloat", "AttachedText", "Image", "Operand", "Tracer", "Zero", "as_field",
    "concat_p", "match_p", "unpack", "unpack_p",
]  # fmt: skip
