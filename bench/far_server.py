"""The provider of loopback.py, made like a distant one: it speaks TLS and HTTP/2, and is slow."""

import asyncio
import contextlib
import ctypes
import json
import multiprocessing
import os
import socket
import ssl
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import h2.config
import h2.connection
import h2.events
import h2.exceptions
import h2.settings
import loopback
import trustme

STREAMS_PER_CONNECTION = 100
# A connection opens this much later than it could, as it does across an ocean.
HANDSHAKE_SECONDS = 0.1
WINDOW_BYTES = 1 << 20


class Counts(ctypes.Structure):
    """What the server has seen. It is in memory that the server shares with its parent."""

    _fields_ = (
        ("connections", ctypes.c_int64),
        ("requests", ctypes.c_int64),
        ("in_flight", ctypes.c_int64),
        ("most_in_flight", ctypes.c_int64),
        ("cpu_seconds", ctypes.c_double),
    )


class Http1(loopback.Connection):
    """A connection that carries one request at a time, and counts them."""

    counts: Counts

    def handle(self, request: dict[str, Any]) -> None:
        self.counts.requests += 1
        self.counts.in_flight += 1
        self.counts.most_in_flight = max(self.counts.most_in_flight, self.counts.in_flight)
        super().handle(request)

    def answer(self, request: dict[str, Any], prompt: str) -> None:
        self.counts.in_flight -= 1
        super().answer(request, prompt)


class Stream(Http1):
    """One request on a connection of HTTP/2."""

    def __init__(self, connection: "Http2", number: int) -> None:
        self.connection = connection
        self.number = number
        self.received = b""

    def send(self, status: int, body: object, header: str = "") -> None:
        headers = [(b":status", b"%d" % status), (b"content-type", b"application/json")]
        state = self.connection.state
        with contextlib.suppress(h2.exceptions.ProtocolError):  # The client may have left.
            state.send_headers(self.number, headers)
            state.send_data(self.number, json.dumps(body).encode(), end_stream=True)
        self.connection.flush()


class Http2(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.streams: dict[int, Stream] = {}

        # Without these checks the server takes less of the time that is to be measured.
        config = h2.config.H2Configuration(
            client_side=False,
            validate_inbound_headers=False,
            normalize_inbound_headers=False,
            validate_outbound_headers=False,
            normalize_outbound_headers=False,
        )
        self.state = h2.connection.H2Connection(config)
        limit = {h2.settings.SettingCodes.MAX_CONCURRENT_STREAMS: STREAMS_PER_CONNECTION}
        self.state.local_settings = h2.settings.Settings(client=False, initial_values=limit)
        self.state.initiate_connection()
        self.state.increment_flow_control_window(WINDOW_BYTES)
        self.flush()

    def data_received(self, data: bytes) -> None:
        for event in self.state.receive_data(data):
            if isinstance(event, h2.events.RequestReceived):
                self.streams[event.stream_id] = Stream(self, event.stream_id)
            elif isinstance(event, h2.events.DataReceived):
                self.streams[event.stream_id].received += event.data
                self.state.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
            elif isinstance(event, h2.events.StreamEnded):
                stream = self.streams.pop(event.stream_id)
                stream.handle(json.loads(stream.received))
        self.flush()

    def flush(self) -> None:
        self.transport.write(self.state.data_to_send())


class Negotiation(asyncio.Protocol):
    """Hands a connection to the version of HTTP that its handshake has chosen."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        chosen = transport.get_extra_info("ssl_object").selected_alpn_protocol()
        protocol = Http2() if chosen == "h2" else Http1()
        transport.set_protocol(protocol)
        protocol.connection_made(transport)


async def shake_hands(client: socket.socket, tls: ssl.SSLContext) -> None:
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    await asyncio.sleep(HANDSHAKE_SECONDS)
    with contextlib.suppress(OSError):  # The client may have left.
        await asyncio.get_running_loop().connect_accepted_socket(Negotiation, client, ssl=tls)


async def note_cpu_time(counts: Counts) -> None:
    while True:
        counts.cpu_seconds = time.process_time()
        await asyncio.sleep(0.05)


async def accept_forever(listener: socket.socket, tls: ssl.SSLContext, counts: Counts) -> None:
    listener.setblocking(False)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(note_cpu_time(counts))
        while True:
            client, _address = await asyncio.get_running_loop().sock_accept(listener)
            counts.connections += 1
            tasks.create_task(shake_hands(client, tls))


def serve(listener: socket.socket, tls: ssl.SSLContext, counts: Counts, latency: float) -> None:
    """Answers requests until the process is killed."""
    Http1.counts = counts
    Http1.behaviour = loopback.Behaviour(latency=latency)
    Http1.answered = ctypes.c_int64()
    asyncio.run(accept_forever(listener, tls, counts))


def make_certificates(bundle: Path) -> ssl.SSLContext:
    """Returns a server's context, and writes a bundle that has its authority.

    The bundle also has the system's authorities, because reading those is part of a client's work.
    """
    authority = trustme.CA()
    system_bundle = ssl.get_default_verify_paths().cafile
    others = Path(system_bundle).read_bytes() if system_bundle else b""
    bundle.write_bytes(others + b"\n" + authority.cert_pem.bytes())

    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.set_alpn_protocols(["h2", "http/1.1"])
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    return tls


@contextlib.contextmanager
def far_provider(folder: Path, latency: float) -> Iterator[tuple[dict[str, str], Counts]]:
    """Starts a provider. Yields the environment in which a client finds it, and its counts."""
    bundle = folder / "bundle.pem"
    tls = make_certificates(bundle)
    listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
    _host, port = listener.getsockname()
    environment = os.environ | {
        "OPENAI_BASE_URL": f"https://127.0.0.1:{port}/v1",
        "OPENAI_API_KEY": "none",
        "SSL_CERT_FILE": str(bundle),
        "CURL_CA_BUNDLE": str(bundle),
        "no_proxy": "*",
    }
    environment.pop("SSL_CERT_DIR", None)

    counts = multiprocessing.RawValue(Counts)
    forking = multiprocessing.get_context("fork")
    child = forking.Process(target=serve, args=(listener, tls, counts, latency))
    child.start()
    try:
        with listener:
            yield environment, counts
    finally:
        child.kill()
        child.join()
