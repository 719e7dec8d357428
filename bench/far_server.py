"""A provider on loopback that is like a real one: it speaks TLS and HTTP/2, and takes its time.

Granian does the HTTP, since a server in pure Python would take more CPU time than its client.
"""

import asyncio
import contextlib
import ctypes
import gc
import json
import multiprocessing
import os
import socket
import ssl
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import trustme
from granian.http import HTTP2Settings
from granian.server.embed import Server
from loopback import Behaviour, completion_of, reply_to

HOST = "127.0.0.1"
MAX_CONNECTIONS = 8192


class Counts(ctypes.Structure):
    """What the server has seen. It is in memory that the server shares with its parent."""

    _fields_ = (
        ("connections", ctypes.c_int64),  # Those that have carried a request.
        ("requests", ctypes.c_int64),
        ("most_in_flight", ctypes.c_int64),
        ("cpu_seconds", ctypes.c_double),  # Since the first request.
    )


class Provider:
    """An application for Granian."""

    def __init__(self, counts: Counts, behaviour: Behaviour) -> None:
        self.counts = counts
        self.behaviour = behaviour
        self.client_addresses: set[str] = set()
        self.in_flight = 0
        self.cpu_at_start = 0.0

    def count_request(self, client_address: str) -> None:
        if self.counts.requests == 0:
            self.cpu_at_start = time.process_time()
        self.counts.requests += 1
        self.client_addresses.add(client_address)
        self.counts.connections = len(self.client_addresses)
        self.in_flight += 1
        self.counts.most_in_flight = max(self.counts.most_in_flight, self.in_flight)

    def count_reply(self) -> None:
        self.in_flight -= 1
        if self.in_flight == 0:
            self.counts.cpu_seconds = time.process_time() - self.cpu_at_start

    async def __rsgi__(self, scope: Any, protocol: Any) -> None:
        self.count_request(scope.client)
        request = json.loads(await protocol())
        prompt = request["messages"][-1]["content"]
        body = json.dumps(completion_of(reply_to(prompt)))
        await asyncio.sleep(self.behaviour.delay(prompt))
        self.count_reply()
        protocol.response_str(200, [("content-type", "application/json")], body)


def serve(provider: Provider, port: int, certificate: Path, streams: int) -> None:
    """Answers requests until the process is killed."""

    async def forever() -> None:
        server = Server(
            provider,
            address=HOST,
            port=port,
            backlog=MAX_CONNECTIONS,
            backpressure=MAX_CONNECTIONS,
            http2_settings=HTTP2Settings(max_concurrent_streams=streams),
            log_enabled=False,
            ssl_cert=certificate,
            ssl_key=certificate.with_suffix(".key"),
        )
        await server.serve()

    gc.disable()  # Its pauses would count against the client.
    asyncio.run(forever())


def write_certificates(certificate: Path, bundle: Path) -> None:
    """Writes the server's certificate with its key beside it, and a bundle that has its authority.

    The bundle also has the system's authorities, because reading those is part of a client's work.
    """
    authority = trustme.CA()
    issued = authority.issue_cert(HOST)
    issued.cert_chain_pems[0].write_to_path(certificate)
    issued.private_key_pem.write_to_path(certificate.with_suffix(".key"))

    system_bundle = ssl.get_default_verify_paths().cafile
    others = Path(system_bundle).read_bytes() if system_bundle else b""
    bundle.write_bytes(others + b"\n" + authority.cert_pem.bytes())


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def wait_until_it_listens(server: multiprocessing.process.BaseProcess, port: int) -> None:
    while server.is_alive():
        with contextlib.suppress(ConnectionRefusedError), socket.create_connection((HOST, port)):
            return
        time.sleep(0.02)
    raise RuntimeError("the server did not start")


@contextlib.contextmanager
def far_provider(
    folder: Path, behaviour: Behaviour, streams: int
) -> Iterator[tuple[dict[str, str], Counts]]:
    """Starts a provider that takes so many streams at once on each connection of HTTP/2.

    It yields the environment in which a client finds the provider, and its counts.
    """
    certificate = folder / "server.pem"
    bundle = folder / "bundle.pem"
    write_certificates(certificate, bundle)
    port = free_port()
    environment = os.environ | {
        "OPENAI_BASE_URL": f"https://{HOST}:{port}/v1",
        "OPENAI_API_KEY": "none",
        "SSL_CERT_FILE": str(bundle),
        "CURL_CA_BUNDLE": str(bundle),
        "no_proxy": "*",
    }

    counts = multiprocessing.RawValue(Counts)
    forking = multiprocessing.get_context("fork")
    provider = Provider(counts, behaviour)
    server = forking.Process(target=serve, args=(provider, port, certificate, streams))
    server.start()
    try:
        wait_until_it_listens(server, port)
        yield environment, counts
    finally:
        server.kill()
        server.join()
