"""An agent: an ordinary traced loop, written with sennit's public names so that you can copy it."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

import sennit as sn

Record = dict[str, Any]


def _is_text(value: Any) -> bool:
    return sn.extend.avalof(value) == sn.extend.StrAVal()


def _run_tool(tool: sn.Tool, arguments_json: Any) -> Any:
    """Returns a tool's result as a text, for the model to read."""
    result = tool(**tool.arguments(arguments_json))
    return result if _is_text(result) else sn.to_json(result)


def _dispatch(tools: dict[str, sn.Tool], call: Record) -> Any:
    """Runs the tool that the model has called. It fails if there is no such tool."""
    unknown = sn.format("there is no tool {}; the tools are {}", call["name"], ", ".join(tools))
    sn.check(sn.contains(list(tools), call["name"]), unknown)
    branches = {name: functools.partial(_run_tool, tool) for name, tool in tools.items()}
    return sn.switch(call["name"], branches, call["arguments"])


def _result_message(tools: dict[str, sn.Tool], call: Record) -> Record:
    """Returns the message that tells the model what has come of one call."""
    outcome = sn.attempt(functools.partial(_dispatch, tools), call)
    content = sn.cond(outcome.ok, lambda: outcome.value, lambda: "Error: " + outcome.error)
    return {"role": "tool", "tool_call_id": call["id"], "content": content}


def _call_in_history(call: Record) -> Record:
    """Returns a call in the form that it has in an assistant's message."""
    function = {"name": call["name"], "arguments": call["arguments"]}
    return {"id": call["id"], "type": "function", "function": function}


def _calls_tools(state: Record) -> Any:
    return sn.length(state["calls"]) > 0


def agent(
    messages: Any, /, *, tools: Iterable[sn.Tool], model: Any, max_steps: int = 10, **settings: Any
) -> Any:
    """Lets a model call tools until it answers, and returns the answer's text.

    `messages`, `model` and the settings are those of `lm_call`. The tool calls of one reply run
    together, and one that fails goes back to the model as a message.

    It fails with an `AssertionError` if `max_steps` model calls bring no answer. It raises
    `ValueError` unless there is at least one step, and `tools` has tools made by `sennit.tool`.
    """
    tools = list(tools)
    if not tools or max_steps < 1 or not all(isinstance(tool, sn.Tool) for tool in tools):
        raise ValueError("an agent needs at least one step, and tools made with @sennit.tool")
    tools_by_name = {tool.name: tool for tool in tools}

    def ask(history: Any) -> Record:
        """Returns the loop's state: the history, and the text and the calls of the reply to it."""
        reply = sn.lm_call(history, model=model, tools=tools_by_name.values(), **settings)
        return {"history": history, "text": reply["text"], "calls": reply["tool_calls"]}

    def step(state: Record) -> Record:
        calls = sn.map(_call_in_history, state["calls"])
        reply = {"role": "assistant", "content": state["text"], "tool_calls": calls}
        history = sn.append(state["history"], reply)
        results = sn.map(functools.partial(_result_message, tools_by_name), state["calls"])
        return ask(history + results)

    def converse(history: Any) -> Any:
        last = sn.while_loop(_calls_tools, step, ask(history), max_iters=max_steps - 1)
        has_answered = ~_calls_tools(last)
        sn.check(has_answered, f"the agent gave no answer in {max_steps} steps; raise max_steps")
        return last["text"]

    if not isinstance(messages, (list, tuple)) and _is_text(messages):
        messages = [{"role": "user", "content": messages}]
    return sn.call(converse, messages)
