"""Weights on runs: `factor` multiplies in a weight, and `weighted` gives the product."""

from ._text import factor
from ._transforms import weighted

__all__ = ["factor", "weighted"]
