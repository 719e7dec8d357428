"""Model requests as `lm_client`'s clients take them, and their replies as the engine does."""

from __future__ import annotations

import base64
from typing import Any

from ._values import Image


def _part(part: Any) -> Any:
    if isinstance(part, Image):
        url = f"data:{part.media_type};base64,{base64.b64encode(part.data).decode()}"
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "text", "text": part} if isinstance(part, str) else part


def keywords(request: dict[str, Any]) -> dict[str, Any]:
    request["messages"] = [dict(message) for message in request["messages"]]
    for message in request["messages"]:
        if isinstance(message.get("content"), (list, tuple)):
            message["content"] = [_part(part) for part in message["content"]]
        if not message.get("tool_calls", True):
            del message["tool_calls"]
    if schema := request.pop("schema", None):
        described = {"name": "answer", "strict": True, "schema": schema}
        request["response_format"] = {"type": "json_schema", "json_schema": described}
    extra: dict[str, Any] = request.pop("extra", {})
    return request | extra


def _get(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else getattr(value, name, None)
    return value


def _of(kind: Any, value: Any) -> Any:
    return value if isinstance(value, kind) else None


def reply(response: Any) -> dict[str, Any]:
    if not _get(response, "choices"):
        raise TypeError(f"a client's reply needs .choices[0].message.content; got {response!r}")
    choice = _get(response, "choices")[0]
    text = _of(str, _get(choice, "message", "content"))
    return {
        "text": text and text.encode(errors="replace").decode(),
        "refusal": _of(str, _get(choice, "message", "refusal")),
        "finish": _of(str, _get(choice, "finish_reason")) or "stop",
        "usage": {
            "input": _of(int, _get(response, "usage", "prompt_tokens")),
            "output": _of(int, _get(response, "usage", "completion_tokens")),
        },
        "tool_calls": [
            {"id": _get(call, "id") or ""}
            | {key: _get(call, "function", key) or "" for key in ("name", "arguments")}
            for call in _of(list, _get(choice, "message", "tool_calls")) or ()
        ],
        "logprobs": [
            {key: _get(token, key) for key in ("token", "logprob")}
            for token in _of(list, _get(choice, "logprobs", "content")) or ()
        ],
    }
