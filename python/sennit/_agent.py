"""An agent: an ordinary traced loop, written with sennit's public names so that you can copy it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import sennit as sn


def agent(
    messages: Any, /, *, tools: Iterable[sn.Tool], model: Any, max_steps: int = 10, **settings: Any
) -> Any:
    """Lets a model call tools until it answers, in at most `max_steps` model calls, and gives the
    answer's text. The calls of one reply run together. A call that fails goes back to the model as
    a message. `messages` and the settings are those of `lm_call`."""
    tools = list(tools)
    if not tools or max_steps < 1 or not all(isinstance(tool, sn.Tool) for tool in tools):
        raise ValueError("an agent needs at least one step, and tools made with @sennit.tool")
    by_name = {tool.name: tool for tool in tools}

    def ask(history: Any) -> dict[str, Any]:
        reply = sn.lm_call(history, model=model, tools=by_name.values(), **settings)
        return {"history": history, "text": reply["text"], "calls": reply["tool_calls"]}

    def run(tool: sn.Tool, arguments: Any) -> Any:
        result = tool(**tool.arguments(arguments))
        return result if sn.extend.avalof(result) == sn.extend.StrAVal() else sn.to_json(result)

    def use(call: dict[str, Any]) -> Any:
        unknown = sn.format(
            "there is no tool {}; the tools are {}", call["name"], ", ".join(by_name)
        )
        sn.check(sn.contains(list(by_name), call["name"]), unknown)
        branches = {name: lambda text, t=tool: run(t, text) for name, tool in by_name.items()}
        return sn.switch(call["name"], branches, call["arguments"])

    def as_result(call: dict[str, Any]) -> dict[str, Any]:
        outcome = sn.attempt(use, call)
        content = sn.cond(outcome.ok, lambda: outcome.value, lambda: "Error: " + outcome.error)
        return {"role": "tool", "tool_call_id": call["id"], "content": content}

    def as_request(call: dict[str, Any]) -> dict[str, Any]:
        function = {"name": call["name"], "arguments": call["arguments"]}
        return {"id": call["id"], "type": "function", "function": function}

    def step(state: dict[str, Any]) -> dict[str, Any]:
        calls = state["calls"]
        said = {
            "role": "assistant",
            "content": state["text"],
            "tool_calls": sn.map(as_request, calls),
        }
        return ask(sn.append(state["history"], said) + sn.map(as_result, calls))

    def calls_tools(state: dict[str, Any]) -> Any:
        return sn.length(state["calls"]) > 0

    def converse(history: Any) -> Any:
        last = sn.while_loop(calls_tools, step, ask(history), max_iters=max_steps - 1)
        sn.check(
            ~calls_tools(last), f"the agent gave no answer in {max_steps} steps; raise max_steps"
        )
        return last["text"]

    is_text = (
        not isinstance(messages, (list, tuple))
        and sn.extend.avalof(messages) == sn.extend.StrAVal()
    )
    return sn.call(converse, [{"role": "user", "content": messages}] if is_text else messages)
