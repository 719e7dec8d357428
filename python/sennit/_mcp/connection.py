"""One session with an MCP server.

A session must begin and end in one task, while its callers come from any loop or thread. So it has
a thread and a loop of its own.
"""

from __future__ import annotations

import asyncio
import atexit
import concurrent.futures
import contextlib
import os
import sys
import threading
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import SessionNotFoundError

from .._state.errors import ConfigError, Stopped, message_of

# A shorter value, such as "1", is no key, and masking it would garble messages.
_SHORTEST_SECRET = 8


def _first_cause(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


class Connection:
    """A session that is open from when this is made until `close`."""

    def __init__(
        self,
        server: str | Sequence[str | os.PathLike[str]],
        headers: dict[str, str],
        env: dict[str, str],
        timeout: float,
    ) -> None:
        self._server = server
        self._headers = headers
        self._env = env
        self._timeout = timeout
        self._secrets = [word for value in headers.values() for word in value.split()]
        self._secrets += env.values()
        #: What messages call the server. A URL's query and a command's arguments may hold keys.
        self.shown_name = self._check_server()
        self.listed_tools: list[mcp.Tool] = []

        self._process_id = os.getpid()
        self._client: concurrent.futures.Future[mcp.Client] = concurrent.futures.Future()
        self._why_ended: str | None = None
        self._lock = threading.Lock()  # It keeps a call from being sent to a loop that has ended.
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(self._hold_session())
        self._thread = threading.Thread(target=self._run, name="sennit mcp", daemon=True)
        self._thread.start()
        atexit.register(self.close)
        try:
            self._client.result()
        except BaseException:
            self.close()
            raise

    def _check_server(self) -> str:
        """Returns the name to show, or raises for settings that do not fit the kind of server."""
        server = self._server
        if not isinstance(server, str):
            if not server or self._headers:
                raise ConfigError("an MCP server's command needs a program, and takes no headers")
            return os.fspath(server[0])

        url = urlsplit(server)
        if url.scheme not in ("http", "https") or self._env:
            raise ConfigError(
                "an MCP server is an http or https URL, which takes no env, or else a command as a "
                'list, such as ["python", "server.py"]'
            )
        self._secrets += [url.query, url.password or ""]
        self._secrets += [value for _, value in parse_qsl(url.query)]
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}"

    def masked(self, message: str) -> str:
        """Returns an error's message without the keys that the server was given."""
        for secret in self._secrets:
            if len(secret) >= _SHORTEST_SECRET:
                message = message.replace(secret, "***")
        return message

    # ---- On the session's thread ----

    async def _open_transport(self, stack: contextlib.AsyncExitStack) -> Any:
        if isinstance(self._server, str):
            http = httpx2.AsyncClient(headers=self._headers, timeout=self._timeout)
            await stack.enter_async_context(http)
            return streamable_http_client(self._server, http_client=http)

        program, *arguments = (os.fspath(word) for word in self._server)
        command = mcp.StdioServerParameters(command=program, args=arguments, env=self._env)
        # A notebook's sys.stderr is no file that a process could inherit.
        return mcp.stdio_client(command, errlog=sys.__stderr__ or sys.stderr)

    async def _list_tools(self, client: mcp.Client) -> None:
        page = await client.list_tools()
        self.listed_tools += page.tools
        while page.next_cursor:
            page = await client.list_tools(cursor=page.next_cursor)
            self.listed_tools += page.tools

    async def _hold_session(self) -> None:
        """Runs until it is cancelled, or the connection breaks."""
        async with contextlib.AsyncExitStack() as stack:
            transport = await self._open_transport(stack)
            client = mcp.Client(transport, read_timeout_seconds=self._timeout)
            await stack.enter_async_context(client)
            await self._list_tools(client)
            self._client.set_result(client)
            await asyncio.Event().wait()

    def _run(self) -> None:
        # At its end, the runner cancels the calls that are left.
        with asyncio.Runner(loop_factory=lambda: self._loop):
            try:
                self._loop.run_until_complete(self._task)
            except (Exception, asyncio.CancelledError) as error:
                with self._lock:
                    self._why_ended = self._why_ended or message_of(_first_cause(error))
        if not self._client.done():
            self._client.set_exception(self._unreachable(self._why_ended))

    # ---- On any other thread ----

    def _unreachable(self, reason: str | None) -> Stopped:
        return Stopped(self.masked(f"cannot reach the MCP server {self.shown_name}: {reason}"))

    def _send(self, name: str, arguments: dict[str, Any]) -> concurrent.futures.Future[Any]:
        if os.getpid() != self._process_id:
            raise self._unreachable("another process has connected to it; connect after the fork")
        with self._lock:
            if self._why_ended is not None:
                raise self._unreachable(self._why_ended)
            call = self._client.result().call_tool(name, arguments)
            return asyncio.run_coroutine_threadsafe(call, self._loop)

    async def call_tool(self, name: str, arguments: dict[str, Any]) -> mcp.types.CallToolResult:
        """Calls a tool. A lost server ends the run, since no model could do anything about it."""
        sent = self._send(name, arguments)
        try:
            result: mcp.types.CallToolResult = await asyncio.wrap_future(sent)
        except (mcp.ConnectionClosedError, SessionNotFoundError) as error:
            raise self._unreachable(error.error.message) from None
        except mcp.MCPError as error:
            raise RuntimeError(self.masked(error.error.message)) from None
        except asyncio.CancelledError:
            if self._why_ended is None:
                raise
            raise self._unreachable(self._why_ended) from None
        return result

    def close(self) -> None:
        """Ends the session, and waits until that is done. It may be called again."""
        atexit.unregister(self.close)
        if os.getpid() != self._process_id:
            return
        with self._lock:
            if self._why_ended is None:
                self._why_ended = "the connection is closed"
                self._loop.call_soon_threadsafe(self._task.cancel)
        self._thread.join()
