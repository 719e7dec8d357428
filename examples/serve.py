"""Serves the agent of research.py. All requests share one runtime, and so one set of limits.

MODEL=PROVIDER/MODEL uvicorn --app-dir examples --factory serve:create_app
"""

import os

import research
import sennit as sn
from fastapi import FastAPI, HTTPException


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
            raise HTTPException(504, "the agent took too long") from error
        except sn.Error as error:
            raise HTTPException(502, "the agent found no answer") from error
        return {"answer": text}

    return app
