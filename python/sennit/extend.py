"""New primitives, their rules, new types of value, and interpreters: docs/primitives.md."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from . import _binding, _core, _types
from ._binding import Interpreter, Prim, active_client, active_interpreter, active_tags, built_in
from ._contexts import serial_fanout, using_interpreter
from ._program import IR, IREqn, IRVar
from ._types import AVal, BoolAVal, FloatAVal, IntAVal, StrAVal, avalof
from ._values import Zero

Function = TypeVar("Function", bound=Callable[..., Any])


class Registry:
    """One kind of rule, for each primitive. A sync rule also serves `acall`."""

    def __init__(self, name: str, role: int) -> None:
        self._name, self._role = name, role

    def _set(self, prim: Prim, twin: str, rule: Function, replace: bool) -> Function:
        if not isinstance(prim, Prim) or not callable(rule):
            raise TypeError(f"expected a Prim and a function, got {prim!r} and {rule!r}")
        if prim._rules is None or (getattr(prim._rule(self._role), twin) and not replace):
            raise AssertionError(
                f"{prim} already has a {self._name} rule"
                + (", which is built in" if prim._rules is None else "; pass replace=True")
            )
        setattr(prim._rule(self._role), twin, rule)
        return rule

    def set(self, prim: Prim, rule: Function, /, *, replace: bool = False) -> Function:
        """Sets the rule, and gives it back."""
        return self._set(prim, "synchronous", rule, replace)

    def aset(self, prim: Prim, rule: Function, /, *, replace: bool = False) -> Function:
        """Sets the async rule, which wins under `acall`."""
        return self._set(prim, "asynchronous", rule, replace)

    def _get(self, prim: Prim, twin: str) -> Callable[..., Any]:
        rule: Callable[..., Any] | None = getattr((prim._rules or {}).get(self._role), twin, None)
        if rule is None and prim._rules is None and self._role == _binding.IMPL:
            evaluate = "interpret" if twin == "synchronous" else "ainterpret"
            return lambda tree, **params: getattr(_binding.evaluator, evaluate)(
                prim, tree, **params
            )
        if rule is None:
            raise KeyError(f"{prim} has no {twin} {self._name} rule in Python")
        return rule

    def get(self, prim: Prim, /) -> Callable[..., Any]:
        """The rule, or `KeyError`."""
        return self._get(prim, "synchronous")

    def aget(self, prim: Prim, /) -> Callable[..., Any]:
        """The async rule, or `KeyError`."""
        return self._get(prim, "asynchronous")


impl_rules = Registry("impl", _binding.IMPL)
abstract_rules = Registry("abstract", _binding.ABSTRACT)
batch_rules = Registry("batch", _binding.BATCH)
push_rules = Registry("push", _binding.PUSH)
pull_fwd_rules = Registry("pull_fwd", _binding.PULL_FWD)
pull_bwd_rules = Registry("pull_bwd", _binding.PULL_BWD)


def register_non_dce(prim: Prim, /) -> Prim:
    """Makes `dce` keep the primitive's equations, though nothing uses their results."""
    return prim._mark(_binding.KEPT)


def register_non_memoizable(prim: Prim, /) -> Prim:
    """Makes `memoize` run the primitive each time."""
    return prim._mark(_binding.NO_MEMO)


def register_trace_type(cls: type, rule: Function, /) -> Function:
    """Lets instances of a class be traced. `rule(value)` gives their `AVal`."""
    _types.trace_types[cls] = rule
    return rule


def register_zero(aval_class: type[AVal], rule: Function, /) -> Function:
    """`rule(aval)` gives the value that `materialize` makes of a zero."""
    _types.zeros[aval_class] = rule
    return rule


def register_cotangent_accumulator(aval_class: type[AVal], rule: Function, /) -> Function:
    """`rule(list of feedback, aval)` joins the feedback that meets at one value."""
    _types.joins[aval_class] = rule
    return rule


def _operator(name: str, symbol: str) -> Callable[[type[AVal], Function], Function]:
    def register(aval_class: type[AVal], rule: Function, /) -> Function:
        _types.operators[name, aval_class] = rule
        return rule

    register.__doc__ = f"`rule(a, b)` is what `a {symbol} b` means for traced values of a type."
    return register


register_add = _operator("add", "+")
register_sub = _operator("sub", "-")
register_mul = _operator("mul", "*")
register_div = _operator("div", "/")
register_matmul = _operator("matmul", "@")
register_eq = _operator("eq", "==")


def zeroof(value: Any, /) -> Zero:
    """The zero of a value's type."""
    return Zero(avalof(value))


def is_zero(value: object, /) -> bool:
    """Whether it stands for no feedback, or no change."""
    return isinstance(value, Zero)


def materialize(tree: Any, /) -> Any:
    """Replaces each zero in a tree by a value of its type: "", 0, an empty list."""
    return _core.materialize(tree)


def is_irvar(atom: object, /) -> bool:
    """Whether a leaf of an IR's tree is a variable, and not a constant."""
    return isinstance(atom, IRVar)


def ir_aval(atom: Any, /) -> Any:
    """A variable's `AVal`. A constant is its own."""
    return atom.aval if isinstance(atom, IRVar) else atom


def _rows(container: Any) -> list[Any]:
    return list(container.values() if isinstance(container, dict) else container)


def _by_axis(values: Any, axes: Any) -> Iterable[tuple[Any, bool]]:
    return zip(_core.flatten_as(_core.shape(axes), values), _core.leaves(axes), strict=True)


def batch_index(values: Any, axes: Any, index: int, /) -> Any:
    """One row of a batch rule's values."""
    if axes is True:
        return (_rows(values) if isinstance(values, dict) else values)[index]
    if isinstance(axes, dict):
        return {key: batch_index(values[key], axes[key], index) for key in values}
    if type(axes) in (tuple, list):
        return type(axes)(batch_index(*pair, index) for pair in zip(values, axes, strict=True))
    if not axes:
        return values
    row = [batch_index(leaf, axis, index) for leaf, axis in _by_axis(values, axes)]
    return _core.unflatten(_core.shape(axes), row)


class BatchSpec:
    """The container that a batch came in."""

    def __init__(self, container: Any) -> None:
        self._container = container
        self.num_children = self.num_leaves = len(_rows(container))

    def unflatten(self, rows: Iterable[Any]) -> Any:
        """Other rows, in a container like it."""
        if isinstance(self._container, dict):
            return dict(zip(self._container, rows, strict=True))
        return tuple(rows) if isinstance(self._container, tuple) else list(rows)


def batch_spec(values: Any, axes: Any, /) -> BatchSpec | None:
    """The container of a batch rule's rows, or None if no operand has any."""
    return next((BatchSpec(leaf) for leaf, axis in _by_axis(values, axes) if axis), None)


def batch_transpose(size: int, axes: Any, rows: Iterable[Any], /) -> Any:
    """From a tree for each row to a tree, like `axes`, of lists of rows."""
    shape = _core.shape(axes)
    flat = [_core.flatten_as(shape, row) for row in rows]
    if len(flat) != size:
        raise ValueError(f"expected {size} rows, got {len(flat)}")
    return _core.unflatten(
        shape, [[row[i] for row in flat] for i in range(len(_core.leaves(axes)))]
    )


format_p = built_in("format")
concat_p = built_in("concat")
match_p = built_in("match")
lm_call_p = lm_schema_call_p = built_in("lm_call")
checkpoint_p = built_in("checkpoint")
stop_gradient_p = built_in("stop_gradient")
depends_p = built_in("depends")
factor_p = built_in("factor")
switch_p = built_in("switch")
while_loop_p = built_in("while_loop")
# Transforms are staged, so no program holds these. They are here for code that compares with them.
gather_p = Prim("gather")
batch_call_p = Prim("batch_call")
pushforward_call_p = Prim("pushforward_call")
pullback_call_p = Prim("pullback_call")
weighted_call_p = Prim("weighted_call")

__all__ = [
    "AVal", "BoolAVal", "FloatAVal", "IR", "IREqn", "IRVar", "IntAVal", "Interpreter", "Prim",
    "StrAVal", "Zero", "abstract_rules", "active_client", "active_interpreter", "active_tags",
    "avalof", "batch_call_p", "batch_index", "batch_rules", "batch_spec", "batch_transpose",
    "checkpoint_p", "concat_p", "depends_p", "factor_p", "format_p", "gather_p", "impl_rules",
    "ir_aval", "is_irvar", "is_zero", "lm_call_p", "lm_schema_call_p", "match_p", "materialize",
    "pull_bwd_rules", "pull_fwd_rules", "pullback_call_p", "push_rules", "pushforward_call_p",
    "register_add", "register_cotangent_accumulator", "register_div", "register_eq",
    "register_matmul", "register_mul", "register_non_dce", "register_non_memoizable",
    "register_sub", "register_trace_type", "register_zero", "serial_fanout", "stop_gradient_p",
    "switch_p", "using_interpreter", "weighted_call_p", "while_loop_p", "zeroof",
]  # fmt: skip
