"""Serves the agent of research.py. All requests share one runtime, and so one set of limits.

MODEL=PROVIDER/MODEL uvicorn --app-dir examples --factory serve:create_app
curl -N 'http://127.0.0.1:8000/stream?question=Who+built+the+ferry'
"""

import contextlib
import json
import os
from collections.abc import AsyncGenerator, AsyncIterator

import research
import sennit as sn
from fastapi import FastAPI, HTTPException
from fastapi.responses import StreamingResponse
from sennit.events import Event, Failure, Result, Retry, Text, ToolCall

TOO_LONG = "the agent took too long"
NO_ANSWER = "the agent found no answer"


def message(name: str, /, **fields: object) -> str:
    """Writes a server-sent event. JSON keeps a model's line ends out of its framing."""
    return f"event: {name}\ndata: {json.dumps(fields)}\n\n"


async def messages_for(events: AsyncGenerator[Event, None]) -> AsyncIterator[str]:
    """Yields what a browser is to know. If the browser goes away, the agent is stopped."""
    try:
        async with contextlib.aclosing(events):
            async for event in events:
                match event:
                    case Text(text, call=call):
                        yield message("text", call=call, text=text)
                    case Retry(call=call) | Failure(call=call):
                        yield message("discard", call=call)
                    case ToolCall(name, arguments):
                        yield message("tool", tool=name, arguments=arguments)
                    case Result(answer):
                        yield message("answer", answer=answer)
    # The status has been sent by now, so an error has to be an event.
    except TimeoutError:
        yield message("failed", detail=TOO_LONG)
    except sn.Error:
        yield message("failed", detail=NO_ANSWER)


def create_app(model: str | None = None, concurrency: int = 16) -> FastAPI:
    """Returns the web app. At most `concurrency` model calls are in flight, over all users."""
    agent = research.program(model or os.environ["MODEL"])
    runtime = sn.Runtime(concurrency=concurrency)
    app = FastAPI()

    @app.get("/answer")
    async def answer(question: str) -> dict[str, str]:
        try:
            text = await agent.acall(question, runtime=runtime, timeout=60)
        except TimeoutError as error:
            raise HTTPException(504, TOO_LONG) from error
        except sn.Error as error:
            raise HTTPException(502, NO_ANSWER) from error
        return {"answer": text}

    @app.get("/stream")
    async def stream(question: str) -> StreamingResponse:
        events = agent.astream(question, runtime=runtime, timeout=60)
        return StreamingResponse(messages_for(events), media_type="text/event-stream")

    return app
