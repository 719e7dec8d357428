"""Runs a program over a Ray Data dataset. See docs/cluster.md.

It needs `pip install 'sennit[ray]'`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Unpack

import pyarrow
from ray.data import ActorPoolStrategy, Dataset

from . import _job
from ._block_journals import BlockJournals
from ._driver.runtime import Runtime
from ._program import IR, loads
from ._signatures import ClusterSettings, passes_keywords_to

__all__ = ["run"]

_DEFAULT_CONCURRENCY = 64  # This is for the whole cluster, unless it has more workers than that.

# The settings that are divided among the workers.
_WHOLE_LIMITS = ("concurrency", "max_calls")
_FRACTIONAL_LIMITS = ("rpm", "tpm", "max_cost")

# Each budget, with the count in `Runtime.stats` that uses it up.
_BUDGETS = {"max_calls": "calls", "max_cost": "cost"}


def _share_of(settings: Mapping[str, Any], workers: int) -> dict[str, Any]:
    """Returns one worker's settings, from those for the whole cluster."""
    share = {name: value for name, value in settings.items() if value is not None}
    if share.get("concurrency", workers) < workers:
        raise ValueError(
            f"a concurrency of {share['concurrency']} is too few for {workers} workers"
        )

    for name in share:
        if name in _WHOLE_LIMITS:
            share[name] //= workers
        elif name in _FRACTIONAL_LIMITS:
            share[name] /= workers
    if "models" in share:
        share["models"] = {model: _share_of(own, workers) for model, own in share["models"].items()}
    return share


class _Worker:
    """One of Ray's actors, which runs the program over a shard at a time."""

    def __init__(
        self,
        make_program: Callable[[], IR],
        journals: Path | None,
        inputs: Mapping[str, str] | None,
        settings: dict[str, Any],
    ) -> None:
        # A program that is read from its text gives plain values, which a table can hold.
        self._ir = loads(str(make_program()))
        self._journals = None if journals is None else BlockJournals(journals)
        self._inputs = inputs
        self._settings = settings

    def __call__(self, shard: pyarrow.Table) -> pyarrow.Table:
        rows = shard.to_pylist()
        journal = None if self._journals is None else self._journals.journal_for(rows)
        with Runtime(journal=journal, **self._settings) as runtime:
            finished = _job.run(self._ir, rows, inputs=self._inputs, progress=False)
        self._charge_budgets(runtime.stats)
        return _with_added_columns(shard, finished)

    def _charge_budgets(self, stats: dict[str, Any]) -> None:
        """Each shard has a runtime of its own, which gets what the earlier ones have left."""
        for budget, count in _BUDGETS.items():
            if budget in self._settings:
                self._settings[budget] = max(0, self._settings[budget] - stats[count])


def _with_added_columns(shard: pyarrow.Table, finished: list[dict[str, Any]]) -> pyarrow.Table:
    if not finished:
        return shard
    added = list(finished[0])[shard.num_columns :]
    for column in added:
        # The last has the errors. Its type must be the same in a shard that has none.
        cell_type = pyarrow.string() if column == added[-1] else None
        cells = pyarrow.array([row[column] for row in finished], cell_type)
        shard = shard.append_column(column, cells)
    return shard


def _program_maker(program: IR | _job.Path | Callable[[], IR]) -> Callable[[], IR]:
    if callable(program):
        return program
    ir = _job.program_from(program)
    return lambda: ir


@passes_keywords_to(Runtime, without=("journal",))
def run(
    program: IR | _job.Path | Callable[[], IR],
    dataset: Dataset,
    *,
    workers: int,
    journals: _job.Path | None,
    inputs: Mapping[str, str] | None = None,
    resources: Mapping[str, Any] | None = None,
    **settings: Unpack[ClusterSettings],
) -> Dataset:
    """Returns the dataset with the program's outputs and `error` added, as `sennit.run` adds them.

    `workers` is the number of Ray's actors. Each block is a shard, with a journal of its own in the
    folder `journals`, unless that is None. Give a program with tools as a function that imports
    them and traces it. `inputs` maps an argument to another column than that of its name.

    `resources` has keywords for Ray's `map_batches`, such as `num_cpus`. The other keywords are
    those of `Runtime`, for the whole cluster: each worker has an equal share of the limits. It
    raises `ValueError` if there is no worker, or if `concurrency` is less than their number.
    """
    if workers < 1:
        raise ValueError("workers must be at least 1")
    concurrency = max(_DEFAULT_CONCURRENCY, workers)
    share = _share_of({"concurrency": concurrency, **settings}, workers)

    # This refuses bad settings now, and not in each worker. `offline` would need a journal.
    Runtime(**{name: value for name, value in share.items() if name != "offline"})

    make_program = _program_maker(program)
    folder = None if journals is None else Path(journals).absolute()
    return dataset.map_batches(
        _Worker,
        fn_constructor_args=(make_program, folder, inputs, share),
        batch_size=None,
        batch_format="pyarrow",
        compute=ActorPoolStrategy(size=workers),
        **(resources or {}),
    )
