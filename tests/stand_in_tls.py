"""A provider on loopback that speaks TLS, and HTTP/2 with all its ways to end a connection.

It answers each request with its prompt. A prompt that starts with "stall" gets the first piece of
a stream, if it asks for one, and nothing more until `release` is called.
"""

from __future__ import annotations

import asyncio
import contextlib
import json
import ssl
import threading
from dataclasses import dataclass, field

import trustme
from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.errors import ErrorCodes
from h2.exceptions import ProtocolError
from h2.settings import SettingCodes, Settings
from hyperframe.frame import GoAwayFrame
from stand_in import prompt_of
from stand_in_replies import Says, reply_for
from stand_in_streams import frames_for

PATH = "/v1/chat/completions"
WINDOW_BYTES = 1 << 24
LINGER_SECONDS = 5


def certify(host: str = "127.0.0.1", **dates) -> ssl.SSLContext:
    """Returns a server's context, and writes the certificate of its new authority to ca.pem."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(host, **dates).configure_cert(context)
    authority.cert_pem.write_to_path("ca.pem")
    return context


class _LenientSettings(Settings):
    """h2 would close a connection that has a stream too many, where servers refuse the stream."""

    max_concurrent_streams = 1 << 30


class _Connection(asyncio.Protocol):
    def __init__(self, server: Http2StandIn) -> None:
        self.server = server
        self.bodies: dict[int, bytes] = {}  # Those of the streams that are taken and still open.
        self.taken_count = 0
        self.is_going_away = False
        server.connections += 1
        self.is_deaf = server.connections <= server.deaf_connections

    def connection_made(self, transport) -> None:
        self.transport = transport
        self.server._transports.append(transport)
        self.h2 = H2Connection(H2Configuration(client_side=False))
        limit = {SettingCodes.MAX_CONCURRENT_STREAMS: self.server.streams}
        self.h2.local_settings = _LenientSettings(client=False, initial_values=limit)
        self.h2.initiate_connection()
        self.h2.increment_flow_control_window(WINDOW_BYTES)
        self.flush()

    def connection_lost(self, _error) -> None:
        if self.bodies:
            self.server.cancelled.set()

    def flush(self) -> None:
        if not self.transport.is_closing():
            self.transport.write(self.h2.data_to_send())

    def data_received(self, data: bytes) -> None:
        if self.is_deaf:
            return
        for event in self.h2.receive_data(data):
            if isinstance(event, events.RequestReceived):
                self.open(event.stream_id)
            elif getattr(event, "stream_id", None) in self.bodies:
                self.advance(event)
        self.flush()

    def open(self, stream: int) -> None:
        if self.is_going_away:
            self.server.refused += 1
            return
        if len(self.bodies) >= self.server.streams:
            self.server.refused += 1
            self.h2.reset_stream(stream, ErrorCodes.REFUSED_STREAM)
            return
        self.bodies[stream] = b""
        self.taken_count += 1
        if self.taken_count == self.server.requests_per_connection:
            # h2's own way to send this frame would not let the open streams finish.
            self.is_going_away = True
            self.flush()
            self.transport.write(GoAwayFrame(last_stream_id=stream).serialize())

    def advance(self, event) -> None:
        stream = event.stream_id
        if isinstance(event, events.DataReceived):
            self.bodies[stream] += event.data
            self.h2.acknowledge_received_data(event.flow_controlled_length, stream)
        elif isinstance(event, events.StreamEnded):
            self.server._start(self.answer(stream, json.loads(self.bodies[stream])))
        elif isinstance(event, events.StreamReset):
            del self.bodies[stream]
            self.server.cancelled.set()

    async def answer(self, stream: int, body: dict) -> None:
        prompt = prompt_of(body)
        await self.server._take(prompt)
        if self.server._cuts_now():
            self.transport.abort()
        reply = reply_for(PATH, Says(prompt))
        pieces = frames_for(reply) if body.get("stream") else [json.dumps(reply).encode()]
        with contextlib.suppress(ProtocolError):  # The client may have cancelled.
            self.h2.send_headers(stream, [(":status", "200")])
            for piece in pieces:
                if prompt.startswith("stall") and (len(pieces) == 1 or b"stop" in piece):
                    await self.server._released.wait()
                await self.send(stream, piece)
            self.h2.end_stream(stream)
        self.flush()
        self.bodies.pop(stream, None)
        if self.is_going_away and not self.bodies:
            # Like a real server it lingers, since to close during an upload resets the connection.
            asyncio.get_running_loop().call_later(LINGER_SECONDS, self.transport.close)

    async def send(self, stream: int, data: bytes) -> None:
        size = self.h2.max_outbound_frame_size
        for start in range(0, len(data), size):
            self.h2.send_data(stream, data[start : start + size])
        self.flush()
        await asyncio.sleep(0)  # The pieces of different streams are to be mixed.


@dataclass
class Http2StandIn:
    """The server. Its certificate's authority is in ca.pem."""

    streams: int = 100  # It refuses more than so many at once on a connection.
    requests_per_connection: int = 0  # After so many it sends GOAWAY. 0 means never.
    crowd: int = 0  # It answers nothing until it has so many requests.
    cuts: int = 0  # Then it cuts so many connections, in place of answering.
    deaf_connections: int = 0  # So many of its first connections ignore all requests.

    prompts: list[str] = field(default_factory=list)  # Those that it took, and would charge for.
    connections: int = 0
    refused: int = 0
    cancelled: threading.Event = field(default_factory=threading.Event)

    def release(self) -> None:
        """Lets the stalled replies go on."""
        self._loop.call_soon_threadsafe(self._released.set)

    def _start(self, work) -> None:
        self._tasks.append(self._loop.create_task(work))

    async def _take(self, prompt: str) -> None:
        self.prompts.append(prompt)
        if len(self.prompts) >= self.crowd:
            self._is_crowded.set()
        await self._is_crowded.wait()

    def _cuts_now(self) -> bool:
        self.cuts -= 1
        return self.cuts >= 0

    async def _serve(self, tls: ssl.SSLContext, started: threading.Event) -> None:
        self._loop = asyncio.get_running_loop()
        listener = await self._loop.create_server(
            lambda: _Connection(self), "127.0.0.1", 0, ssl=tls, backlog=1024
        )
        _host, port = listener.sockets[0].getsockname()
        self.url = f"https://127.0.0.1:{port}/v1"
        started.set()
        await self._is_over.wait()
        listener.close()
        for transport in self._transports:
            transport.abort()

    def __enter__(self) -> Http2StandIn:
        tls = certify()
        tls.set_alpn_protocols(["h2"])
        self._tasks, self._transports = [], []
        self._is_crowded, self._released, self._is_over = (asyncio.Event() for _ in range(3))
        started = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(tls, started),))
        self._thread.start()
        started.wait()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._is_over.set)
        self._thread.join()
