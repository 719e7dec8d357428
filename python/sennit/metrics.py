"""Ready metrics, for `sennit.evaluate` and `sennit.optimize`.

The first four compare an output with a row's labels. `exact("category")` names the column of
labels, `exact("intent", "category")` a field of the output and its column, and
`exact(intent="category", urgent="flag")` several; the score is then their mean. With no names, the
metric takes the `label=` of the call that it is given to.
"""

from __future__ import annotations

import datetime
import decimal
import enum
from typing import Any

from . import _core
from ._program import IR

__all__ = ["Metric", "close", "contains", "exact", "f1", "judge"]


def _plain(value: Any) -> Any:
    """As a schema's answer has it in the engine."""
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, decimal.Decimal):
        return str(value)
    return value.value if isinstance(value, enum.Enum) else value


def _with_plain_labels(row: Any, label: Any) -> dict[str, Any]:
    columns = label.values() if isinstance(label, dict) else [label]
    return {name: _plain(cell) if name in columns else cell for name, cell in row.items()}


class Metric:
    """Called with a row and an output, it gives a score from 0 to 1 and a note."""

    def __init__(self, metric: Any, label: str | dict[str, str] | None = None) -> None:
        self._settings = {"metric": metric, "label": label}

    def __call__(self, row: Any, output: Any) -> tuple[float, str]:
        metric, label = self._settings.values()
        score, note = (
            metric.call(dict(row), output)
            if isinstance(metric, IR)
            else _core.score(self._settings, _with_plain_labels(row, label), _plain(output))
        )
        return float(score), note


def _label(names: tuple[str, ...], columns: dict[str, str]) -> str | dict[str, str] | None:
    if len(names) > 2 or (names and columns):
        raise TypeError("give a column, a field and its column, or field=column for each field")
    return {names[0]: names[1]} if len(names) == 2 else names[0] if names else columns or None


def exact(*names: str, **columns: str) -> Metric:
    """Equal values. Case and spacing do not count in a text, and numbers are read as numbers."""
    return Metric({"kind": "exact"}, _label(names, columns))


def f1(*names: str, **columns: str) -> Metric:
    """The F1 of the words in common, whatever their case, order and punctuation."""
    return Metric({"kind": "f1"}, _label(names, columns))


def contains(*names: str, **columns: str) -> Metric:
    """The output has the label in it, whatever the case and spacing."""
    return Metric({"kind": "contains"}, _label(names, columns))


def close(*names: str, tolerance: float = 0, relative: float = 0, **columns: str) -> Metric:
    """A number within `tolerance` of the label, plus `relative` times the label."""
    metric = {"kind": "close", "tolerance": float(tolerance), "relative": float(relative)}
    return Metric(metric, _label(names, columns))


def judge(model: str, criterion: str | None = None) -> Metric:
    """Shows a model the whole row and the output, and asks whether `criterion` holds: by default,
    that the output is right. Its reason is the note. Its calls count against a budget."""
    return Metric(_core.judge(model, criterion))
