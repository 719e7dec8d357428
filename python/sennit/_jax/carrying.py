"""What a loop does with a context, be it a `while` or a `scan`.

The body is walked once, however many steps a run will take. The leaves that a step changes become
more carries of the loop. The body may add leaves, and those are carried too, starting from zeros or
from what the initializer gives.

Two options change this. With an updater, each step starts afresh from the context before the loop,
and the updater folds what the step left into what is carried. And a scan may stack some leaves
instead of carrying them: one that the body adds gets a row for each step, and one that was there
before the loop stays as it was.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from .. import _core
from .._interpreting.contexts import Pairwise, Uninitialized, pop, push
from .arrays import Sentinel, can_stand_for, common_type, type_of, widen, zeros
from .contexts import (
    FlatContext,
    Leaves,
    Path,
    field_of,
    fields_of,
    find_difference,
    flatten,
    is_same,
    mistake,
    name_of,
    type_mistake,
)
from .programs import all_equations
from .staging import Site, Staged, stage
from .versions import Aval, ClosedJaxpr

Types = dict[Path, Aval]


# ---- The types of the carries ----


def _types_of_arrays(leaves: Leaves) -> Types:
    types = {path: type_of(leaf) for path, leaf in leaves.items()}
    return {path: aval for path, aval in types.items() if aval is not None}


def _carry_type(path: Path, first: Aval | None, later: Aval | None) -> Aval:
    """Returns the type that fits both a leaf's first value and that after a step."""
    both = common_type(first, later)
    if both is None:
        raise type_mistake("this loop cannot carry the context", path, first, later)
    return both


def _narrows(program: ClosedJaxpr, dtype: Any) -> bool:
    """Says whether a program rounds a weak value of this dtype, as when it adds it to a half."""
    for eqn in all_equations(program):
        if eqn.primitive is not jax.lax.convert_element_type_p:
            continue
        operand: Any = eqn.invars[0]
        is_weak_variable = operand.aval.weak_type and not hasattr(operand, "val")
        if is_weak_variable and operand.aval.dtype == dtype:
            new_dtype = eqn.params["new_dtype"]
            if jnp.dtype(new_dtype).itemsize < dtype.itemsize:
                return True
    return False


def _takes(program: ClosedJaxpr, traced_on: Aval, carried: Aval) -> bool:
    """Says whether a program that was traced on one type computes rightly with the other."""
    if traced_on == carried:
        return True
    return can_stand_for(traced_on, carried) and not _narrows(program, traced_on.dtype)


def _stage_until_types_fit(
    stage_on: Callable[[Types], Staged], types: Types
) -> tuple[Staged, Types]:
    """Traces a step on types that also fit what it gives, and returns it with those types.

    Nearly always one trace will do. A leaf that starts as the int 0 and becomes a float needs
    another, as it does in `lax.scan`. A type can only widen, so this ends.
    """
    while True:
        staged = stage_on(types)
        ends = staged.end.leaves
        wider = {path: _carry_type(path, aval, type_of(ends[path])) for path, aval in types.items()}
        if all(_takes(staged.program, types[path], wider[path]) for path in types):
            return staged, wider
        types = wider


class ContextLoop:
    """The context's part of one loop. `first`, `step` and `finish` say how to run that."""

    def __init__(self, site: Site, name: str, body: ClosedJaxpr) -> None:
        self._site = site
        self._name = name
        self._before = flatten(push(site.ctx))

        #: The type of each leaf that a step takes from the one before it.
        self._types: Types = {}
        self._body = self._stage_body(body)
        self._require_stacked_fields()
        #: All the leaves that the first step gets, in the structure of the body's end.
        self._initial = self._find_initial_context()

        updater = site.threading.updater
        self._update = None if updater is None else self._stage_updater(updater)
        self._carried = self._find_carried_leaves()
        self._stacked = [
            path
            for path, leaf in self._body.end.leaves.items()
            if self._is_stacked(path) and self._is_added_array(path, leaf)
        ]

    # ---- Carried and stacked leaves ----

    def _is_stacked(self, path: Path) -> bool:
        fields = self._site.threading.stacked
        if self._name != "scan":
            return False
        return fields if isinstance(fields, bool) else field_of(path) in fields

    def _is_added_array(self, path: Path, leaf: Any) -> bool:
        return path not in self._before.leaves and type_of(leaf) is not None

    def _without_stacked(self, leaves: Leaves) -> Leaves:
        return {path: leaf for path, leaf in leaves.items() if not self._is_stacked(path)}

    def _require_stacked_fields(self) -> None:
        stacked = self._site.threading.stacked
        if isinstance(stacked, bool) or self._name != "scan":
            return
        fields = fields_of(self._body.end.build())
        for field in stacked:
            if field not in fields:
                raise mistake(f'the context has no data field "{field}"', _core.FAULT_KEY)

    # ---- The body ----

    def _stage_body(self, body: ClosedJaxpr) -> Staged:
        def stage_on(types: Types) -> Staged:
            staged = stage(self._site.walker(body), self._before, body.in_avals, types)
            for path in self._before.leaves:
                if path not in staged.end.leaves:
                    raise mistake(f"the body of this {self._name} drops the leaf {name_of(path)}")
            return staged

        if self._site.threading.updater is not None:
            return stage_on({})  # Each step starts afresh.
        first_types = _types_of_arrays(self._without_stacked(self._before.leaves))
        staged, self._types = _stage_until_types_fit(stage_on, first_types)
        return staged

    def _find_initial_context(self) -> FlatContext:
        initializer = self._site.threading.initializer
        end = self._body.end
        leaves = {}
        for path, leaf in end.leaves.items():
            if not self._is_added_array(path, leaf):
                leaves[path] = self._before.leaves.get(path, leaf)
                continue
            aval: Aval = type_of(leaf)
            if initializer is None or self._is_stacked(path):
                leaves[path] = zeros(aval)
            else:
                leaves[path] = Sentinel(aval)

        initial = FlatContext(end.structure, leaves)
        if initializer is None or not any(isinstance(x, Uninitialized) for x in leaves.values()):
            return initial

        given = flatten(initializer(self._site.ctx, initial.build())).leaves
        for path in leaves:
            if path not in given or isinstance(given[path], Uninitialized):
                raise mistake(f"the initializer of this loop leaves {name_of(path)} unset")
        return FlatContext(end.structure, {path: given[path] for path in leaves})

    def _stage_updater(self, updater: Pairwise) -> Staged:
        """The staged updater's arguments are the leaves that the body computes."""
        body = self._body

        def update(running: Any, computed: Sequence[Any]) -> tuple[list[Any], Any]:
            newest = body.end.build(dict(zip(body.computed, computed, strict=True)))
            return [], updater(running, newest)

        def stage_on(types: Types) -> Staged:
            arg_types = [body.end.leaves[path].aval for path in body.computed]
            staged = stage(update, self._initial, arg_types, types)
            difference = find_difference(body.end, staged.end)
            if difference is not None:
                raise mistake(f"the updater of this loop reshapes the context: {difference}")
            return staged

        first_types = _types_of_arrays(self._without_stacked(self._initial.leaves))
        staged, self._types = _stage_until_types_fit(stage_on, first_types)
        return staged

    def _find_carried_leaves(self) -> Types:
        """Returns the type of each leaf that a step may change."""
        step = self._update or self._body
        carried = {}
        for path, first in self._without_stacked(self._initial.leaves).items():
            later = step.end.leaves[path]
            if path in step.unchanged or is_same(first, later):
                continue
            later_type = self._types.get(path, type_of(later))
            carried[path] = _carry_type(path, type_of(first), later_type)
        return carried

    # ---- Running the loop ----

    def first(self) -> list[Any]:
        """Returns the carries that the first step gets."""
        return self._widened(self._initial.leaves)

    def _widened(self, leaves: Leaves) -> list[Any]:
        return [widen(leaves[path], aval) for path, aval in self._carried.items()]

    def _running(self, carries: Sequence[Any]) -> Leaves:
        return self._initial.leaves | dict(zip(self._carried, carries, strict=True))

    def step(
        self, args: Sequence[Any], carries: Sequence[Any]
    ) -> tuple[list[Any], list[Any], list[Any]]:
        """Runs the body. Returns its results, the next carries, and a row of each stacked leaf."""
        running = self._running(carries)
        results, newest = self._body.run(args, running)
        following = newest
        if self._update is not None:
            computed = [newest[path] for path in self._body.computed]
            _, following = self._update.run(computed, running)
        return results, self._widened(following), [newest[path] for path in self._stacked]

    def stage_condition(self, condition: ClosedJaxpr) -> Callable[..., Any]:
        """Returns `(args, carries) -> verdict`. It may read the context, but not change it."""
        complaint = f"the condition of this {self._name} changes the context"
        walk = self._site.walker(condition)
        staged = stage(walk, self._initial, condition.in_avals, self._carried)

        difference = find_difference(self._initial, staged.end)
        if difference is not None:
            raise mistake(f"{complaint}: {difference}")
        for path, leaf in staged.end.leaves.items():
            is_kept = path not in self._carried and is_same(leaf, self._initial.leaves[path])
            if not is_kept and path not in staged.unchanged:
                raise mistake(f"{complaint}: see its leaf {name_of(path)}")

        def test(args: Sequence[Any], carries: Sequence[Any]) -> Any:
            (verdict,), _ = staged.run(args, self._running(carries))
            return verdict

        return test

    def finish(self, carries: Sequence[Any], stacks: Sequence[Any] = ()) -> Any:
        """Returns the context after the loop, given its last carries and the stacked leaves."""
        leaves = self._running(carries)
        leaves |= {path: x for path, x in self._before.leaves.items() if self._is_stacked(path)}
        leaves |= dict(zip(self._stacked, stacks, strict=True))
        return pop(self._initial.build(leaves))
