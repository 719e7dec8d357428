"""Taking a context through a `shard_map`.

By default each shard starts from the whole context. A leaf that they all end with alike, such as a
counter, comes out as it is. One that may differ between them gains a first axis, with a row for
each shard. The handler's options can split, reduce and join the leaves in other ways.

The new equation needs a spec for each leaf before its function is called. So that function is
staged first, inside a `shard_map` that gives nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax
from jax.sharding import AxisType, NamedSharding, PartitionSpec

from .._interpreting.dispatcher import HandlerResult
from .arrays import is_split, type_of
from .contexts import Leaves, Path, flatten, mistake, name_of
from .programs import primitives_in
from .staging import Site, Staged, stage, types_of
from .versions import as_closed, manual_axes, prune, reshard, varying_axes

Specs = dict[Path, PartitionSpec]

_WHOLE = PartitionSpec()

# The primitives that may give each shard another value, even from operands that are alike.
_TELL_SHARDS_APART = {"axis_index", "all_to_all", "ppermute", "reduce_scatter", "io_callback"}


# ---- The specs of the leaves ----


def _declared_specs(declared: Any, paths: Iterable[Path]) -> Specs:
    """`declared` is like a context, in which one spec may stand for all the leaves below it."""
    by_prefix = flatten(declared).leaves
    specs = {}
    for path in paths:
        found = [spec for prefix, spec in by_prefix.items() if path[: len(prefix)] == prefix]
        if not found or not isinstance(found[0], PartitionSpec):
            raise mistake(f"this shard_map has no PartitionSpec for {name_of(path)}")
        specs[path] = found[0]
    return specs


def _laid_out(array: Any, spec: PartitionSpec, mesh: Any) -> Any:
    """Where an array's type says how it is split, JAX wants that to be as the spec says."""
    if AxisType.Explicit not in mesh.axis_types:
        return array
    if not is_split(spec) and not is_split(jax.typeof(array).sharding.spec):
        return array
    return reshard(array, NamedSharding(mesh, spec))


class _ShardMap:
    """One equation, with the leaves of the context that its shards take."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.params = site.eqn.params
        self.axes = manual_axes(site.eqn)
        self.entry = flatten(site.ctx)

        # The shards close over Python's numbers, so that those stay so.
        paths = [
            path
            for path, leaf in self.entry.leaves.items()
            if hasattr(leaf, "shape") and type_of(leaf) is not None
        ]
        declare = site.threading.declare_in_specs
        self.in_specs = _declared_specs(_WHOLE if declare is None else declare(site.ctx), paths)

    def apply(self, shard: Callable[[Sequence[Any], Leaves], Any], out_specs: Any) -> Any:
        """Maps `shard(operands, leaves)` as the old equation maps its function."""
        mesh = self.params["mesh"]

        def on_lists(operands: Sequence[Any], leaves: Sequence[Any]) -> Any:
            return shard(operands, dict(zip(self.in_specs, leaves, strict=True)))

        mapped = jax.shard_map(
            on_lists,
            mesh=mesh,
            in_specs=(list(self.params["in_specs"]), list(self.in_specs.values())),
            out_specs=out_specs,
            axis_names=self.axes,
            check_vma=self.params["check_vma"],
        )
        leaves = [
            _laid_out(self.entry.leaves[path], spec, mesh) for path, spec in self.in_specs.items()
        ]
        return mapped(self.site.invals, leaves)

    def stage_function(self) -> Staged:
        walk = self.site.walker(self.params["jaxpr"])
        reduce = self.site.threading.reduce
        found: list[Staged] = []

        def step(ctx: Any, operands: Sequence[Any]) -> tuple[list[Any], Any]:
            results, ctx = walk(ctx, operands)
            return results, ctx if reduce is None else reduce(ctx)

        def stage_on_shard(operands: Sequence[Any], leaves: Leaves) -> None:
            leaf_types = {path: jax.typeof(leaf) for path, leaf in leaves.items()}
            found.append(stage(step, self.entry, types_of(operands), leaf_types))

        jax.make_jaxpr(lambda: self.apply(stage_on_shard, None))()
        return found[0]

    def may_differ(self, staged: Staged, path: Path) -> bool:
        """Says whether a computed leaf may have another value in each shard."""
        if self.params["check_vma"]:
            return bool(varying_axes(staged.end.leaves[path].aval) & self.axes)

        # The types do not tell, so this goes by what the leaf is computed from.
        outputs = [None] * len(self.site.eqn.outvars) + staged.computed
        pruned, is_input_used = prune(staged.program, [output == path for output in outputs])
        specs = [*self.params["in_specs"], *self.in_specs.values()]
        if any(used and is_split(spec) for used, spec in zip(is_input_used, specs, strict=True)):
            return True
        names = {primitive.name for primitive in primitives_in(as_closed(pruned))}
        return bool(names & _TELL_SHARDS_APART)

    def plan_outputs(self, staged: Staged) -> tuple[Specs, list[Path]]:
        """Returns the spec of each leaf that the shards give, and the leaves that gain an axis."""
        options = self.site.threading
        if options.declare_out_specs is not None:
            paths = [*staged.computed, *staged.unchanged]
            return _declared_specs(options.declare_out_specs(staged.end.build()), paths), []

        specs = dict.fromkeys(staged.computed, _WHOLE)
        if options.reduce is not None:
            return specs, []
        by_shard = tuple(axis for axis in self.params["mesh"].axis_names if axis in self.axes)
        differing = [path for path in staged.computed if self.may_differ(staged, path)]
        return specs | dict.fromkeys(differing, PartitionSpec(by_shard)), differing


def enter_shard_map(site: Site) -> HandlerResult:
    shard_map = _ShardMap(site)
    staged = shard_map.stage_function()
    specs, gaining_axis = shard_map.plan_outputs(staged)

    def shard(operands: Sequence[Any], leaves: Leaves) -> tuple[list[Any], list[Any]]:
        results, end = staged.run(operands, leaves)
        end |= {path: jax.numpy.expand_dims(end[path], 0) for path in gaining_axis}
        return results, [end[path] for path in specs]

    out_specs = (list(site.eqn.params["out_specs"]), list(specs.values()))
    results, given = shard_map.apply(shard, out_specs)

    leaves = {path: shard_map.entry.leaves[path] for path in staged.unchanged}
    leaves.update(zip(specs, given, strict=True))
    return HandlerResult(staged.end.build(leaves), results)
