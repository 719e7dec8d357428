"""A program over a Ray Data dataset: docs/cluster.md. It needs `pip install 'sennit[ray]'`."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pyarrow
from ray.data import ActorPoolStrategy, Dataset

from . import _job
from ._program import IR, loads
from ._runtime import Runtime

__all__ = ["run"]


def _share(settings: Mapping[str, Any], workers: int) -> dict[str, Any]:
    share = {name: value for name, value in settings.items() if value is not None}
    if share.get("concurrency", workers) < workers:
        raise ValueError(
            f"a concurrency of {share['concurrency']} is too few for {workers} workers"
        )
    for name in share.keys() & {"concurrency", "max_calls"}:
        share[name] //= workers
    for name in share.keys() & {"rpm", "tpm", "max_cost"}:
        share[name] /= workers
    if "models" in share:
        share["models"] = {model: _share(own, workers) for model, own in share["models"].items()}
    return share


class _Worker:
    def __init__(
        self, program: Callable[[], IR], journals: Path | None, inputs: Any, share: dict[str, Any]
    ) -> None:
        self.ir = loads(str(program()))  # so that it gives plain values, as a saved one does
        self.journals, self.inputs, self.share = journals, inputs, share
        if journals:
            journals.mkdir(parents=True, exist_ok=True)

    def __call__(self, shard: pyarrow.Table) -> pyarrow.Table:
        rows = shard.to_pylist()
        name = hashlib.sha256(repr(rows).encode()).hexdigest()[:32]  # the same for a retry
        journal = self.journals and self.journals / f"{name}.journal"
        with Runtime(journal=journal, **self.share) as runtime:
            done = _job.run(self.ir, rows, inputs=self.inputs, progress=False)
        for cap, count in (("max_calls", "calls"), ("max_cost", "cost")):
            if cap in self.share:
                self.share[cap] = max(0, self.share[cap] - runtime.stats[count])
        added = list(done[0])[shard.num_columns :] if done else []
        for column in added:
            kind = pyarrow.string() if column == added[-1] else None  # the errors
            shard = shard.append_column(column, pyarrow.array([row[column] for row in done], kind))
        return shard


def run(
    program: IR | _job.Path | Callable[[], IR],
    dataset: Dataset,
    *,
    workers: int,
    journals: _job.Path | None,
    inputs: Mapping[str, str] | None = None,
    resources: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Dataset:
    """Gives the dataset with the program's outputs and `error` added, as `sennit.run` does.

    Each block is a shard, with a journal of its own in the folder `journals`. A program with tools
    is given as a function that imports them and traces it. `resources` has keywords for Ray's
    `map_batches`, such as `num_cpus`. The other keywords are `Runtime`'s, for the whole cluster:
    each worker has an equal share of the limits.
    """
    if workers < 1:
        raise ValueError("workers must be at least 1")
    share = _share({"concurrency": max(64, workers)} | settings, workers)
    Runtime(**{name: x for name, x in share.items() if name != "offline"})  # refuses bad ones now
    ir = program if callable(program) else _job.program_from(program)
    build = ir if callable(ir) else lambda: ir
    folder = None if journals is None else Path(journals).absolute()
    return dataset.map_batches(
        _Worker,
        fn_constructor_args=(build, folder, inputs, share),
        batch_size=None,
        batch_format="pyarrow",
        compute=ActorPoolStrategy(size=workers),
        **resources or {},
    )
