"""The events of a stream, which `sennit.events` offers."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Text:
    """The next piece of a model's reply, which is never empty.

    `call` is a text that tells this call from the others of its run, and is the same in each run.
    `row` is the call's row in a batch, from 0, or None. `name` is the `name` of the `lm_call`.
    """

    text: str
    _: KW_ONLY
    call: str
    row: int | None = None
    name: str | None = None


@dataclass(frozen=True, slots=True)
class Retry:
    """A model call starts anew. Take back the text that it has given so far, if any."""

    reason: str
    _: KW_ONLY
    call: str
    row: int | None = None
    name: str | None = None


@dataclass(frozen=True, slots=True)
class ToolCall:
    """The tool `name` is about to be called."""

    name: str
    arguments: dict[str, Any]
    _: KW_ONLY
    call: str
    row: int | None = None


@dataclass(frozen=True, slots=True)
class ToolResult:
    """A tool has returned. `call` is that of its `ToolCall`."""

    name: str
    result: Any
    _: KW_ONLY
    call: str
    row: int | None = None


@dataclass(frozen=True, slots=True)
class Failure:
    """A model call or a tool has failed for good, so any text that it has given is no answer.

    The run goes on if `attempt` or `on_error="keep"` lets it, and otherwise raises the error.
    """

    reason: str
    _: KW_ONLY
    call: str
    row: int | None = None
    name: str | None = None


@dataclass(frozen=True, slots=True)
class Result:
    """The last event. `value` is what `IR.call` would return."""

    value: Any


#: Any event of a stream.
Event = Text | Retry | ToolCall | ToolResult | Failure | Result

_CLASSES_BY_KIND: dict[str, type[Event]] = {
    "text": Text,
    "retry": Retry,
    "tool_call": ToolCall,
    "tool_result": ToolResult,
    "failure": Failure,
}


def event_from_record(record: dict[str, Any]) -> Event:
    """Returns the event for one of the engine's records, which SN_REQUEST_EVENT describes."""
    fields = dict(record)
    kind = fields.pop("kind")
    return _CLASSES_BY_KIND[kind](**fields)
