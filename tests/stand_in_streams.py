"""A whole reply in any of the three protocols, cut into the events that would stream it.

The providers' own clients read them back into that reply, as test_stream_protocols.py checks.
"""

from __future__ import annotations

import json
import re

from stand_in_replies import Body


def pieces_of(text: str | None) -> list[str]:
    """Cuts a text before each space, and into short pieces, as a model's tokens would."""
    return re.findall(r" ?[^ ]{1,5}| ", text or "")


# ---- Chat completions ----


def chunk(delta: Body, finish: str | None = None, **fields: object) -> Body:
    choice = {"index": 0, "delta": delta, "finish_reason": finish} | fields
    head = {"id": "chatcmpl-0", "object": "chat.completion.chunk", "created": 0}
    return head | {"model": "stand-in", "choices": [choice]}


def _chat_events(reply: Body, with_usage: bool) -> list[Body]:
    [choice] = reply["choices"]
    message = choice["message"]
    events = [chunk({"role": "assistant", "content": None if message["content"] is None else ""})]
    for name in ("reasoning_content", "content", "refusal"):
        events += [chunk({name: piece}) for piece in pieces_of(message.get(name))]
    for entry in choice.get("logprobs", {}).get("content", []):
        events.append(chunk({}, logprobs={"content": [entry]}))

    for index, call in enumerate(message.get("tool_calls", [])):
        start = call | {"index": index, "function": call["function"] | {"arguments": ""}}
        events.append(chunk({"tool_calls": [start]}))
        for piece in pieces_of(call["function"]["arguments"]):
            more = {"index": index, "function": {"arguments": piece}}
            events.append(chunk({"tool_calls": [more]}))

    events.append(chunk({}, choice["finish_reason"]))
    if with_usage:
        events.append(chunk({}) | {"choices": [], "usage": reply["usage"]})
    return events


# ---- Responses ----


def _part_events(part: Body, place: Body) -> list[Body]:
    is_text = part["type"] == "output_text"
    field = "text" if is_text else "refusal"
    more: Body = {"logprobs": []} if is_text else {}
    kind = f"response.{part['type']}"
    return [
        {"type": "response.content_part.added", "part": part | {field: ""} | more} | place,
        *({"type": f"{kind}.delta", "delta": p} | more | place for p in pieces_of(part[field])),
        {"type": f"{kind}.done", field: part[field]} | more | place,
        {"type": "response.content_part.done", "part": part} | place,
    ]


def _item_events(item: Body, index: int) -> list[Body]:
    blanks = {"content": [], "arguments": "", "encrypted_content": "", "status": "in_progress"}
    begun = item | {name: blank for name, blank in blanks.items() if name in item}
    place = {"output_index": index, "item_id": item["id"]}

    events = [{"type": "response.output_item.added", "output_index": index, "item": begun}]
    for i, part in enumerate(item.get("content", [])):
        events += _part_events(part, place | {"content_index": i})
    for piece in pieces_of(item.get("arguments")):
        events.append({"type": "response.function_call_arguments.delta", "delta": piece} | place)
    return [*events, {"type": "response.output_item.done", "output_index": index, "item": item}]


def _response_events(reply: Body) -> list[Body]:
    begun = reply | {"status": "in_progress", "output": [], "usage": None}
    events = [{"type": "response.created", "response": begun}]
    for index, item in enumerate(reply["output"]):
        events += _item_events(item, index)
    events.append({"type": f"response.{reply['status']}", "response": reply})
    return [event | {"sequence_number": i} for i, event in enumerate(events)]


# ---- Anthropic's messages ----


def _block_events(block: Body, index: int) -> list[Body]:
    blanks = {"text": "", "thinking": "", "signature": "", "input": {}}
    begun = block | {name: blank for name, blank in blanks.items() if name in block}
    deltas = [{"type": "text_delta", "text": piece} for piece in pieces_of(block.get("text"))]
    for piece in pieces_of(block.get("thinking")):
        deltas.append({"type": "thinking_delta", "thinking": piece})
    if "signature" in block:
        deltas.append({"type": "signature_delta", "signature": block["signature"]})
    if "input" in block:
        written = pieces_of(json.dumps(block["input"])) if block["input"] else []
        deltas += [{"type": "input_json_delta", "partial_json": p} for p in ["", *written]]
    return [
        {"type": "content_block_start", "index": index, "content_block": begun},
        *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": index},
    ]


def _message_events(reply: Body) -> list[Body]:
    end = {name: reply[name] for name in ("stop_reason", "stop_details")}
    begun = reply | dict.fromkeys(end) | {"content": []}
    begun["usage"] = reply["usage"] | {"output_tokens": 1}
    events: list[Body] = [{"type": "message_start", "message": begun}, {"type": "ping"}]
    for index, block in enumerate(reply["content"]):
        events += _block_events(block, index)
    usage = {"input_tokens": None, "output_tokens": reply["usage"]["output_tokens"]}
    events.append({"type": "message_delta", "delta": end, "usage": usage})
    return [*events, {"type": "message_stop"}]


# ---- On the wire ----


def frame(event: Body) -> bytes:
    """One server-sent event. It is named after its type, if it has one."""
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n".encode()


DONE = b"data: [DONE]\n\n"


def frames_for(reply: Body, with_usage: bool = True) -> list[bytes]:
    """The events that stream a whole reply. Only chat completions can leave out the usage."""
    if "choices" in reply:
        return [*map(frame, _chat_events(reply, with_usage)), DONE]
    if "output" in reply:
        return [frame(event) for event in _response_events(reply)]
    return [frame(event) for event in _message_events(reply)]
