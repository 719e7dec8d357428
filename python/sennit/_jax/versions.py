"""All that differs between the versions of JAX, from 0.7.1 on, or that JAX may well change."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.extend.core
from jax.extend import linear_util
from jax.extend.core import JaxprEqn
from jax.interpreters import partial_eval

#: A `Jaxpr` with the values of its constants. From 0.12 on, the two are one class.
ClosedJaxpr = Any
#: JAX's type of a value: its shape, dtype, sharding and so on.
Aval = Any

#: The primitives that only call their one sub-program.
PLAIN_CALLS = ("call", "closed_call", "core_call", "eval_jaxpr")

# Some names have moved from `jax.core` to `jax.extend.core`.
_core: Any = jax.extend.core if hasattr(jax.extend.core, "set_current_trace") else jax.core


# ---- Programs and equations ----


def as_closed(program: Any) -> ClosedJaxpr:
    """Some equations hold a bare `Jaxpr`, which then has no constants."""
    if hasattr(program, "consts"):
        return program
    return jax.extend.core.ClosedJaxpr(program, ())


def trace(function: Callable[..., list[Any]], types: Sequence[Aval], name: str) -> ClosedJaxpr:
    """Traces a function from arrays to a list of them. JAX's messages call it by the name."""
    if not hasattr(partial_eval, "trace_to_jaxpr_dynamic"):
        return jax.make_jaxpr(function)(*types)

    # `make_jaxpr` sets up a whole `jit` first, which takes longer than most sub-programs do.
    debug_info = _core.DebugInfo("reinterpret", name, ("",) * len(types), None)
    wrapped = linear_util.wrap_init(function, debug_info=debug_info)
    jaxpr, _, constants = partial_eval.trace_to_jaxpr_dynamic(wrapped, types)
    return jax.extend.core.ClosedJaxpr(jaxpr, constants)


def with_constants_as_inputs(program: ClosedJaxpr) -> Any:
    """Returns a bare `Jaxpr` that takes the program's constants, and then its inputs."""
    jaxpr = program.jaxpr
    if not program.consts:
        return jaxpr
    inputs = [*jaxpr.constvars, *jaxpr.invars]
    debug_info = jaxpr.debug_info._replace(arg_names=("",) * len(inputs))
    return jaxpr.replace(constvars=[], invars=inputs, debug_info=debug_info)


def prune(program: ClosedJaxpr, is_output_used: list[bool]) -> tuple[Any, list[bool]]:
    """Returns a bare `Jaxpr` with only what some outputs need, and which inputs those need."""
    jaxpr = with_constants_as_inputs(program)
    pruned, is_input_used = partial_eval.dce_jaxpr(jaxpr, is_output_used)
    return pruned, is_input_used[len(program.consts) :]


def param_values(eqn: JaxprEqn) -> Iterable[Any]:
    """Returns the values among which an equation has its sub-programs."""
    if eqn.primitive.name != "call_hi_primitive":
        return eqn.params.values()

    # With flags such as `jax_remat3`, they are in the attributes of an object.
    values = []
    for param in eqn.params.values():
        for value in getattr(param, "__dict__", {}).values():
            values.append(value.jaxpr if isinstance(value, jax.stages.Traced) else value)
    return values


def bind(eqn: JaxprEqn, invals: Sequence[Any]) -> Any:
    """Applies an equation's primitive, with its params, to other operands."""
    params: Any = eqn.primitive.get_bind_params(eqn.params)
    if isinstance(params, dict):
        return eqn.primitive.bind(*invals, **params)
    functions, params = params  # Before 0.9.2.
    return eqn.primitive.bind(*functions, *invals, **params)


class ScanOperands(NamedTuple):
    constants: list[Any]
    carry: list[Any]
    xs: list[Any]


def scan_operands(eqn: JaxprEqn, invals: Sequence[Any]) -> ScanOperands:
    if "ft_in" in eqn.params:
        constants, carry, xs = eqn.params["ft_in"].update(invals).unpack()
        return ScanOperands(list(constants), list(carry), list(xs))

    first_carry = eqn.params["num_consts"]
    first_x = first_carry + eqn.params["num_carry"]
    operands = list(invals)
    return ScanOperands(operands[:first_carry], operands[first_carry:first_x], operands[first_x:])


@functools.cache
def unspecified_sharding() -> object:
    """Returns what a `jit` equation holds where it was given no sharding. It has no public name."""
    (eqn,) = jax.make_jaxpr(lambda x: jax.jit(lambda y: -y)(x))(0.0).eqns
    return eqn.params["in_shardings"][0]


# ---- Shards ----


def manual_axes(eqn: JaxprEqn) -> frozenset[Any]:
    """Returns the axes of the mesh that a `shard_map` equation maps over."""
    name = "newly_manual_axes" if "newly_manual_axes" in eqn.params else "manual_axes"
    return frozenset(eqn.params[name])


def varying_axes(aval: Aval) -> frozenset[Any]:
    """Returns the mapped axes along which a value may differ from shard to shard."""
    if hasattr(aval, "manual_axis_type"):
        return frozenset(aval.manual_axis_type.varying)
    return frozenset(getattr(aval, "vma", ()))


def reshard(value: Any, sharding: Any) -> Any:
    sharding_module: Any = jax.sharding
    return sharding_module.reshard(value, sharding)


# ---- Watching what JAX computes ----


def _passing_on(method_name: str) -> Callable[..., Any]:
    def pass_on(self: Any, primitive: Any, *args: Any, **params: Any) -> Any:
        is_jit = primitive.name == "jit"
        self.on_primitive(args[1]["name"] if is_jit else primitive.name)
        return getattr(self.parent, method_name)(primitive, *args, **params)

    return pass_on


class _Watcher(jax.core.Trace):
    """Stands in for the current trace, and passes every primitive on to it."""

    def __init__(self, parent: Any, on_primitive: Callable[[str], object]) -> None:
        jax.core.Trace.__init__(self)
        self.parent = parent
        self.on_primitive = on_primitive
        self.requires_low = getattr(parent, "requires_low", True)

    def stage_value(self, val: Any) -> Any:
        self.on_primitive("an array")
        return self.parent.stage_value(val)


# A trace has a method for each kind of primitive, and the kinds come and go.
for _name in {*dir(jax.core.Trace), "process_shard_map"}:
    if _name.startswith("process_"):
        setattr(_Watcher, _name, _passing_on(_name))


@contextlib.contextmanager
def watch_primitives(on_primitive: Callable[[str], object]) -> Iterator[None]:
    """Calls a function with the name of each primitive that is bound, before JAX applies it."""
    with _core.take_current_trace() as parent:
        with _core.set_current_trace(_Watcher(parent, on_primitive)):
            yield
