"""OpenTelemetry spans for the calls of models and tools. It needs the extra `sennit[otel]`."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _core
from ._state.errors import message_of
from ._tracer import Image

try:
    from opentelemetry import trace
except ModuleNotFoundError as missing:
    _ADVICE = "sennit.otel needs opentelemetry-api: pip install 'sennit[otel]'"
    raise ModuleNotFoundError(_ADVICE, name=missing.name) from None

if TYPE_CHECKING:
    from ._driver.hook import Call

__all__ = ["spans"]

_NANOSECONDS_PER_SECOND = 1_000_000_000

# The providers that OpenTelemetry has other names for.
_PROVIDERS = {
    "azure": "azure.ai.openai",
    "gemini": "gcp.gemini",
    "mistral": "mistral_ai",
    "xai": "x_ai",
}

_SETTINGS = {
    "dimensions": "gen_ai.embeddings.dimension.count",
    "max_tokens": "gen_ai.request.max_tokens",
    "seed": "gen_ai.request.seed",
    "stop": "gen_ai.request.stop_sequences",
    "temperature": "gen_ai.request.temperature",
    "top_p": "gen_ai.request.top_p",
}

_TOKENS = {
    "input": "gen_ai.usage.input_tokens",
    "output": "gen_ai.usage.output_tokens",
    "cache_read": "gen_ai.usage.cache_read.input_tokens",
    "cache_write": "gen_ai.usage.cache_creation.input_tokens",
}


def _is_embedding(call: Call) -> bool:
    return "messages" not in call.request


# ---- Content, in the shape of OpenTelemetry's messages ----


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=repr)


def _part(part: Any) -> Any:
    if isinstance(part, str):
        return {"type": "text", "content": part}
    if isinstance(part, Image):
        modality = "image" if part.media_type.startswith("image/") else "document"
        content = base64.b64encode(part.data).decode()
        return {
            "type": "blob",
            "modality": modality,
            "mime_type": part.media_type,
            "content": content,
        }
    if part.get("type") == "text":
        return _part(part["text"])
    return part


def _parts(content: Any) -> list[Any]:
    if isinstance(content, (list, tuple)):
        return [_part(part) for part in content]
    return [_part(content)] if content else []


def _tool_call_part(tool_call: dict[str, Any]) -> dict[str, Any]:
    """A request has the name and the arguments under "function", and a reply beside the id."""
    function = tool_call.get("function", tool_call)
    return {
        "type": "tool_call",
        "id": tool_call.get("id"),
        "name": function.get("name"),
        "arguments": function.get("arguments"),
    }


def _input_message(message: dict[str, Any]) -> dict[str, Any]:
    content = message.get("content")
    if message["role"] == "tool":
        call_id = message.get("tool_call_id")
        parts = [{"type": "tool_call_response", "id": call_id, "response": content}]
    else:
        parts = [*_parts(content), *map(_tool_call_part, message.get("tool_calls") or ())]
    return {"role": message["role"], "parts": parts}


def _output_message(reply: dict[str, Any]) -> dict[str, Any]:
    text = reply.get("text") or reply.get("refusal")
    parts = [*_parts(text), *map(_tool_call_part, reply.get("tool_calls") or ())]
    return {"role": "assistant", "parts": parts, "finish_reason": reply.get("finish")}


def _content(call: Call) -> dict[str, Any]:
    if call.kind == "tool":
        found = {"gen_ai.tool.call.arguments": _json(call.request)}
        if call.error is None:
            found["gen_ai.tool.call.result"] = _json(call.reply)
        return found

    if _is_embedding(call):
        return {}  # OpenTelemetry has no name for its text or its vector.

    messages = [_input_message(message) for message in call.request["messages"]]
    found = {"gen_ai.input.messages": _json(messages)}
    if call.reply is not None:
        found["gen_ai.output.messages"] = _json([_output_message(call.reply)])
    return found


# ---- The other attributes. One that is None is left out. ----


def _own_attributes(call: Call) -> dict[str, Any]:
    """Returns those for which OpenTelemetry has no name."""
    return {
        "sennit.call": call.call,
        "sennit.name": call.name,
        "sennit.row": call.row,
        "sennit.attempts": call.attempts,
        "sennit.replayed": call.replayed,
        "sennit.cost": call.cost,
    }


def _model_attributes(call: Call, model: str) -> dict[str, Any]:
    operation = "embeddings" if _is_embedding(call) else "chat"
    found: dict[str, Any] = {"gen_ai.operation.name": operation, "gen_ai.request.model": model}
    if call.provider is not None:
        found["gen_ai.provider.name"] = _PROVIDERS.get(call.provider, call.provider)
    for setting, name in _SETTINGS.items():
        found[name] = call.request.get(setting)
    if "schema" in call.request:
        found["gen_ai.output.type"] = "json"
    for kind, name in _TOKENS.items():
        found[name] = call.usage[kind] or None
    if call.reply is not None and call.reply.get("finish"):
        found["gen_ai.response.finish_reasons"] = [call.reply["finish"]]
    return found


# ---- Spans ----


def _start_span(tracer: trace.Tracer, call: Call, start_time: int) -> trace.Span:
    """The attributes are given at the start, so that a sampler can go by them."""
    if call.model is None:
        kind = trace.SpanKind.INTERNAL
        subject = call.name
        found = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": call.name}
    else:
        kind = trace.SpanKind.CLIENT
        subject = call.model.removeprefix(f"{call.provider}/")
        found = _model_attributes(call, subject)

    found |= _own_attributes(call)
    attributes = {name: value for name, value in found.items() if value is not None}
    name = f"{attributes['gen_ai.operation.name']} {subject}"
    return tracer.start_span(name, kind=kind, attributes=attributes, start_time=start_time)


def spans(
    tracer_provider: trace.TracerProvider | None = None, *, content: bool = False
) -> Callable[[Call], None]:
    """Returns a hook for `Runtime(on_call=...)` that makes a span of each call.

    A span's parent is the span that was current when the program was called. Without a
    `tracer_provider` it uses the global one. Prompts, replies, tools' arguments and results, and
    the messages of errors, which may quote those, are recorded only with `content`.
    """
    tracer = trace.get_tracer("sennit", _core.VERSION, tracer_provider)

    def make_span(call: Call) -> None:
        start_time = round(call.started * _NANOSECONDS_PER_SECOND)
        span = _start_span(tracer, call, start_time)
        try:
            if call.error is not None:
                span.set_attribute("error.type", type(call.error).__qualname__)
                span.set_status(trace.StatusCode.ERROR, message_of(call.error) if content else None)
            if content and span.is_recording():
                span.set_attributes(_content(call))
        finally:
            span.end(start_time + round(call.seconds * _NANOSECONDS_PER_SECOND))

    return make_span
