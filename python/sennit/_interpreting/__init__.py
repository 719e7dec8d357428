"""What interpreters do in the same way for sennit's programs and for JAX's.

`engine` takes an interpreter through sennit's programs, and the package `_jax` through JAX's.
"""
