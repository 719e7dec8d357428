"""Weights on runs: `factor` multiplies in a weight, and `weighted` gives the product."""

from ._ops.markers import factor
from ._program.transforms import weighted

__all__ = ["factor", "weighted"]
