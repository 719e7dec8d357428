"""Finds the user's code that answers a request: a rule, a tool, a client or an interpreter."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any

from .. import _core
from .._primitive import Interpreter, Rule, prim_for
from .run import Run


def _unchanged(result: Any) -> Any:
    return result


class Call:
    """What answers one request, as sync and async twins. Either may be missing."""

    def __init__(
        self,
        synchronous: Callable[[], Any] | None = None,
        asynchronous: Callable[[], Awaitable[Any]] | None = None,
        *,
        on_thread: bool = False,
        make_reply: Callable[[Any], Any] = _unchanged,
    ) -> None:
        self.synchronous = synchronous
        self.asynchronous = asynchronous
        self.on_thread = on_thread  #: Whether the sync twin is to run on a thread of its own.
        self.make_reply = make_reply  #: It turns a twin's result into the reply.

    def run(self) -> Any:
        """Calls the sync twin, and returns the reply."""
        assert self.synchronous is not None
        return self.make_reply(self.synchronous())

    async def arun(self) -> Any:
        """Calls the async twin, and returns the reply."""
        assert self.asynchronous is not None
        return self.make_reply(await self.asynchronous())


def _with_opaque_residual(pair: Any) -> Any:
    """A residual must come back as the object that it is. The engine refuses what is no pair."""
    if not isinstance(pair, (tuple, list)) or len(pair) != 2:
        return pair
    result, residual = pair
    return result, _core.opaque(residual)


def _rule_call(rule: Rule, request: _core.Request) -> Call:
    call = Call(on_thread=request.overlaps)
    synchronous = rule.synchronous
    if synchronous is not None:
        call.synchronous = lambda: synchronous(request.args, **request.params)
    asynchronous = rule.asynchronous
    if asynchronous is not None:
        call.asynchronous = lambda: asynchronous(request.args, **request.params)
    if rule.role == _core.RULE_PULL_FWD:
        call.make_reply = _with_opaque_residual
    return call


def _or_refusal(call: Call, client: Any, method: str) -> Call:
    """Returns the call, or one that raises if the client has neither of its twins."""
    if call.synchronous is not None or call.asynchronous is not None:
        return call

    def refuse() -> None:
        raise TypeError(f"this call needs a method {method} or a{method}; {client!r} has none")

    return Call(refuse)


def _client_call(client: Any, request: _core.Request) -> Call:
    from .client import reply_from_response, request_as_keywords

    call = Call(on_thread=request.overlaps)
    call.make_reply = lambda response: reply_from_response(request.args, response)
    if hasattr(client, "completion"):
        call.synchronous = lambda: client.completion(**request_as_keywords(request.args))
    if hasattr(client, "acompletion"):
        call.asynchronous = lambda: client.acompletion(**request_as_keywords(request.args))
    return _or_refusal(call, client, "completion")


def _embedding_call(client: Any, request: _core.Request) -> Call:
    from .client import embedding_from_response

    keywords = request.args | {"input": [request.args["input"]]}
    call = Call(on_thread=request.overlaps, make_reply=embedding_from_response)
    if hasattr(client, "embedding"):
        call.synchronous = lambda: client.embedding(**keywords)
    if hasattr(client, "aembedding"):
        call.asynchronous = lambda: client.aembedding(**keywords)
    return _or_refusal(call, client, "embedding")


def _interpreter_call(interpreter: Interpreter, request: _core.Request) -> Call:
    prim = prim_for(request.prim)
    return Call(
        lambda: interpreter.interpret(prim, request.args, **request.params),
        lambda: interpreter.ainterpret(prim, request.args, **request.params),
    )


def is_for_tool(request: _core.Request) -> bool:
    """Tells whether a request is for a tool to run."""
    return request.kind == _core.REQUEST_HOST and request.rule().tool is not None


def call_for(run: Run, request: _core.Request, *, in_event_loop: bool) -> Call:
    """Returns the call that answers a request of a run."""
    if request.kind == _core.REQUEST_MODEL and "input" in request.args:
        return _embedding_call(run.client, request)
    if request.kind == _core.REQUEST_MODEL:
        return _client_call(run.client, request)
    if request.kind == _core.REQUEST_EQUATION:
        assert run.interpreter is not None
        return _interpreter_call(run.interpreter, request)

    rule: Rule = request.rule()  # The engine holds it by a weak reference.
    if rule.tool is not None:
        tool_call: Call = rule.tool.call_for(run, request, in_event_loop=in_event_loop)
        return tool_call
    return _rule_call(rule, request)
