"""Between the engine's model requests and the clients of `lm_client`, which use OpenAI's format.

include/sennit/exec.h describes the engine's side, under SN_REQUEST_MODEL.
"""

from __future__ import annotations

import base64
from typing import Any, TypeVar

from .._tracer import Image

T = TypeVar("T")

# ---- Requests ----


def _content_part(part: Any) -> Any:
    if isinstance(part, Image):
        encoded = base64.b64encode(part.data).decode()
        url = f"data:{part.media_type};base64,{encoded}"
        return {"type": "image_url", "image_url": {"url": url}}
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return part


def _message(original: Any) -> dict[str, Any]:
    message = dict(original)
    if isinstance(message.get("content"), (list, tuple)):
        message["content"] = [_content_part(part) for part in message["content"]]
    if "tool_calls" in message and not message["tool_calls"]:
        del message["tool_calls"]
    return message


def request_as_keywords(request: dict[str, Any]) -> dict[str, Any]:
    """Returns the keyword arguments for a client's `completion`."""
    keywords = dict(request)
    keywords["messages"] = [_message(message) for message in request["messages"]]

    schema = keywords.pop("schema", None)
    if schema:
        described = {"name": "answer", "strict": True, "schema": schema}
        keywords["response_format"] = {"type": "json_schema", "json_schema": described}

    extra: dict[str, Any] = keywords.pop("extra", {})
    return keywords | extra


# ---- Replies. A response may be made of dicts or of objects, and may be a loose mock. ----


def _get(value: Any, *path: str) -> Any:
    """Follows a path of keys or attributes. Returns None where it leads nowhere."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else getattr(value, name, None)
    return value


def _get_typed(cls: type[T], value: Any, *path: str) -> T | None:
    """Does the same, and also returns None for what is not of the class."""
    found = _get(value, *path)
    return found if isinstance(found, cls) else None


def _tool_call(call: Any) -> dict[str, Any]:
    return {
        "id": _get(call, "id") or "",
        "name": _get(call, "function", "name") or "",
        "arguments": _get(call, "function", "arguments") or "",
    }


def _token_logprob(token: Any) -> dict[str, Any]:
    return {"token": _get(token, "token"), "logprob": _get(token, "logprob")}


def reply_from_response(response: Any) -> dict[str, Any]:
    """Returns the engine's reply for what a client's `completion` has returned."""
    choices = _get(response, "choices")
    if not choices:
        raise TypeError(f"a client's reply needs .choices[0].message.content; got {response!r}")
    choice = choices[0]

    text = _get_typed(str, choice, "message", "content")
    if text:
        text = text.encode(errors="replace").decode()  # The engine takes no lone surrogate.
    tool_calls = _get_typed(list, choice, "message", "tool_calls") or []
    tokens = _get_typed(list, choice, "logprobs", "content") or []
    return {
        "text": text,
        "refusal": _get_typed(str, choice, "message", "refusal"),
        "finish": _get_typed(str, choice, "finish_reason") or "stop",
        "usage": {
            "input": _get_typed(int, response, "usage", "prompt_tokens"),
            "output": _get_typed(int, response, "usage", "completion_tokens"),
        },
        "tool_calls": [_tool_call(call) for call in tool_calls],
        "logprobs": [_token_logprob(token) for token in tokens],
    }
