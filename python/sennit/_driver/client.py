"""Between the engine's model requests and the clients of `lm_client`, which use OpenAI's format.

include/sennit/exec.h describes the engine's side, under SN_REQUEST_MODEL.
"""

from __future__ import annotations

import base64
import contextlib
import json
from typing import Any, TypeVar

from .._tracer import AttachedText, Image
from .strict import is_strict

T = TypeVar("T")

# The fields in which clients give reasoning state, and take it back. Some are LiteLLM's own.
_STATE_OF_MESSAGE = ("reasoning_content", "reasoning_details", "reasoning_items", "thinking_blocks")
_STATE_OF_CALL = ("extra_content", "provider_specific_fields")


def _maker(request: dict[str, Any]) -> str:
    """Names whose reasoning state a request may carry. See src/model/reasoning_state.h."""
    return f"lm_client {request['model']}"


# ---- Requests ----


def _content_part(part: Any) -> Any:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if not isinstance(part, Image):
        return part

    encoded = base64.b64encode(part.data).decode()
    url = f"data:{part.media_type};base64,{encoded}"
    if part.media_type == "application/pdf":
        return {"type": "file", "file": {"filename": "document.pdf", "file_data": url}}
    return {"type": "image_url", "image_url": {"url": url}}


def _restore_state(message: dict[str, Any], call: Any, maker: str) -> Any:
    """Adds to a message the state that one of its calls carries. Returns the call to send."""
    call_id = _get(call, "id")
    if not isinstance(call_id, AttachedText):
        return call
    plain_call = dict(call, id=str.__str__(call_id))
    carried = json.loads(call_id.attachment)
    if _get(carried, "state", "maker") != maker:
        return plain_call

    content = carried["state"]["content"]
    for name, value in content["message"].items():
        message.setdefault(name, value)
    return content["calls"][carried["index"]] | plain_call


def _message(original: Any, maker: str) -> dict[str, Any]:
    message = dict(original)
    if isinstance(message.get("content"), (list, tuple)):
        message["content"] = [_content_part(part) for part in message["content"]]
    if isinstance(message.get("tool_call_id"), AttachedText):
        message["tool_call_id"] = str.__str__(message["tool_call_id"])

    calls = message.get("tool_calls")
    if not calls:
        message.pop("tool_calls", None)
    elif isinstance(calls, (list, tuple)):
        message["tool_calls"] = [_restore_state(message, call, maker) for call in calls]
    return message


def _merged(fields: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
    """Merges objects too, unless the new one has a "type" and so is another choice."""
    merged = dict(fields)
    for name, given in extra.items():
        old = fields.get(name)
        can_merge = isinstance(old, dict) and isinstance(given, dict) and "type" not in given
        merged[name] = _merged(fields[name], given) if can_merge else given
    return merged


def request_as_keywords(request: dict[str, Any]) -> dict[str, Any]:
    """Returns the keyword arguments for a client's `completion`."""
    keywords = dict(request)
    maker = _maker(request)
    keywords["messages"] = [_message(message, maker) for message in request["messages"]]

    schema = keywords.pop("schema", None)
    if schema:
        described = {"name": "answer", "strict": is_strict(schema), "schema": schema}
        keywords["response_format"] = {"type": "json_schema", "json_schema": described}

    extra: dict[str, Any] = keywords.pop("extra", {})
    return _merged(keywords, extra)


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
    arguments = _get(call, "function", "arguments") or ""
    if isinstance(arguments, str) and not arguments.strip():
        arguments = "{}"
    return {
        "id": _get(call, "id") or "",
        "name": _get(call, "function", "name") or "",
        "arguments": arguments,
    }


def _token_logprob(token: Any) -> dict[str, Any]:
    return {"token": _get(token, "token"), "logprob": _get(token, "logprob")}


def _top_logprobs(token: Any) -> list[dict[str, Any]]:
    return [_token_logprob(other) for other in _get_typed(list, token, "top_logprobs") or []]


def _state_fields(value: Any, names: tuple[str, ...]) -> dict[str, Any]:
    """Returns those of the named fields that hold JSON. A mock's invented attribute does not."""
    fields = {}
    for name in names:
        found = _get(value, name)
        if found is None:
            continue
        with contextlib.suppress(TypeError, ValueError):
            text = json.dumps(found, ensure_ascii=False, allow_nan=False)
            fields[name] = json.loads(text.encode(errors="replace"))
    return fields


def _state(request: dict[str, Any], message: Any, calls: list[Any]) -> dict[str, Any] | None:
    """Returns what is to go back with the results of a message's tool calls, if anything is."""
    if not calls:
        return None
    of_message = _state_fields(message, _STATE_OF_MESSAGE)
    of_calls = [_state_fields(call, _STATE_OF_CALL) for call in calls]
    if not of_message and not any(of_calls):
        return None
    return {"maker": _maker(request), "content": {"message": of_message, "calls": of_calls}}


def reply_from_response(request: dict[str, Any], response: Any) -> dict[str, Any]:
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
        "top_logprobs": [_top_logprobs(token) for token in tokens],
        "state": _state(request, _get(choice, "message"), tool_calls),
    }


def embedding_from_response(response: Any) -> dict[str, Any]:
    """Returns the engine's reply for what a client's `embedding` has returned for one text."""
    data = _get(response, "data")
    if not isinstance(data, (list, tuple)) or len(data) != 1:
        raise TypeError("a client's reply for one text needs one item in .data, with .embedding")
    vector = _get(data[0], "embedding")
    return {
        "embedding": vector.tolist() if hasattr(vector, "tolist") else vector,
        "usage": {"input": _get_typed(int, response, "usage", "prompt_tokens")},
    }
