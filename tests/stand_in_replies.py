"""One answer of a model, written as a whole reply in each of the three protocols.

The replies are valid for the types of the providers' own packages, as test_protocols.py checks.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

Body = dict[str, Any]


@dataclass
class Says:
    """A model's answer, in whichever protocol was asked.

    `tools` holds (name, arguments), `logprobs` holds (token, log probability), and `usage` is
    (input tokens, output tokens). `finish` is a word of chat completions, or else is sent as it is.
    `thought` is sent as the protocol's reasoning state.
    """

    text: str | None = None
    finish: str | None = None
    tools: list[tuple[str, Any]] = field(default_factory=list)
    refusal: str | None = None
    logprobs: list[tuple[str, float]] | None = None
    usage: tuple[int, int] = (10, 5)
    thought: str | None = None


# ---- What OpenAI's two protocols share ----


def _functions(says: Says) -> list[Body]:
    """Arguments that are already text go as they are, so a test can send broken JSON."""
    return [
        {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)}
        for name, given in says.tools
    ]


def _logprobs(says: Says) -> list[Body]:
    return [
        {"token": token, "logprob": logprob, "bytes": list(token.encode()), "top_logprobs": []}
        for token, logprob in says.logprobs or []
    ]


# ---- Chat completions ----


def as_chat_completion(says: Says) -> Body:
    message: Body = {"role": "assistant", "content": says.text, "refusal": says.refusal}
    if says.thought is not None:
        message["reasoning_content"] = says.thought
    usual_finish = "stop"
    if says.tools:
        message["tool_calls"] = [
            {"id": f"call_{i}", "type": "function", "function": function}
            for i, function in enumerate(_functions(says))
        ]
        usual_finish = "tool_calls"

    choice = {"index": 0, "message": message, "finish_reason": says.finish or usual_finish}
    if says.logprobs is not None:
        choice["logprobs"] = {"content": _logprobs(says)}
    read, written = says.usage
    return {
        "id": "chatcmpl-0",
        "object": "chat.completion",
        "created": 0,
        "model": "stand-in",
        "choices": [choice],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        },
    }


# ---- Responses ----


def output_message(*parts: Body, **fields: Any) -> Body:
    """An item of Responses in which the model speaks."""
    item = {"id": "msg_0", "type": "message", "role": "assistant", "status": "completed"}
    return item | {"content": list(parts)} | fields


def output_text(text: str, **fields: Any) -> Body:
    """A part of such an item."""
    return {"type": "output_text", "text": text, "annotations": []} | fields


def _output(says: Says) -> list[Body]:
    items: list[Body] = []
    if says.thought is not None:
        sealed = {"summary": [], "encrypted_content": says.thought}
        items.append({"id": "rs_0", "type": "reasoning"} | sealed)
    if says.refusal is not None:
        items.append(output_message({"type": "refusal", "refusal": says.refusal}))
    if says.text is not None:
        items.append(output_message(output_text(says.text, logprobs=_logprobs(says))))
    for i, function in enumerate(_functions(says)):
        ids = {"id": f"fc_{i}", "call_id": f"call_{i}"}
        items.append({"type": "function_call", "status": "completed"} | ids | function)
    return items


def _status(says: Says) -> Body:
    reasons = {"length": "max_output_tokens", "content_filter": "content_filter"}
    if says.finish in reasons:
        return {"status": "incomplete", "incomplete_details": {"reason": reasons[says.finish]}}
    if says.finish in (None, "stop", "tool_calls"):
        return {"status": "completed", "incomplete_details": None}
    return {"status": says.finish, "incomplete_details": None}


def as_response(says: Says) -> Body:
    read, written = says.usage
    return _status(says) | {
        "id": "resp_0",
        "object": "response",
        "created_at": 0.0,
        "model": "stand-in",
        "error": None,
        "output": _output(says),
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": read,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": written,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": read + written,
        },
    }


# ---- Anthropic's messages ----


def _stop_reason(says: Says) -> str:
    if says.refusal:
        return "refusal"
    if says.finish == "length":
        return "max_tokens"
    if says.finish:
        return says.finish
    return "tool_use" if says.tools else "end_turn"


def as_message(says: Says) -> Body:
    content: list[Body] = []
    if says.thought is not None:
        content.append({"type": "thinking", "thinking": "", "signature": says.thought})
    if says.text:
        content.append({"type": "text", "text": says.text})
    for i, (name, arguments) in enumerate(says.tools):
        content.append({"type": "tool_use", "id": f"call_{i}", "name": name, "input": arguments})

    details = {"type": "refusal", "explanation": says.refusal} if says.refusal else None
    read, written = says.usage
    return {
        "id": "msg_0",
        "type": "message",
        "role": "assistant",
        "model": "stand-in",
        "content": content,
        "stop_reason": _stop_reason(says),
        "stop_details": details,
        "usage": {"input_tokens": read, "output_tokens": written},
    }


def reply_for(path: str, says: Says) -> Body:
    """The reply in the protocol that a request's path belongs to."""
    endpoint = path.partition("?")[0]
    if endpoint.endswith("/messages"):
        return as_message(says)
    if endpoint.endswith("/responses"):
        return as_response(says)
    return as_chat_completion(says)
