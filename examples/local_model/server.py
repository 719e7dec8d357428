"""Start llama-server on the loopback interface, and stop it again."""

import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from . import cache, chat_template, install, machine, weights
from .progress import failure, say

HOST = "127.0.0.1"
START_SECONDS = 120
STOP_SECONDS = 2


def base_url(port: int) -> str:
    return f"http://{HOST}:{port}/v1"


@contextmanager
def running(
    model: weights.Model, port: int, *, embeddings: bool = False
) -> Iterator[subprocess.Popen[bytes]]:
    """Yield a server that is ready for requests. Raise on exit if it died meanwhile."""
    if not 0 < port < 65536:
        raise ValueError(f"port must be from 1 to 65535, not {port}")
    command = _command(model, port)
    if embeddings:
        command += ["--embeddings", "--pooling", "mean"]
    log = cache.directory() / f"server-{port}.log"

    _require_free(port)
    say(f"starting llama-server on {HOST}:{port}")
    with _sigterm_as_ctrl_c(), _child(command, log) as process:
        _wait_until_healthy(process, port, log)
        try:
            yield process
        except Exception:
            # If the server died, its log explains more than the caller's failed request.
            # Its connections drop a moment before its exit shows, hence the wait.
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
            _require_alive(process, log)
            raise
        _require_alive(process, log)


@contextmanager
def _sigterm_as_ctrl_c() -> Iterator[None]:
    """By default SIGTERM skips all cleanup, which would leave the server running."""
    is_default = signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    if not is_default or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def _child(command: list[str], log: Path) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, env=_environment(), stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    try:
        yield process
    finally:
        _stop(process)


def _command(model: weights.Model, port: int) -> list[str]:
    """Return the server's command line. The first call fetches the model and the program."""
    file = weights.gguf_file(model)
    command = [str(install.llama_server()), "--model", str(file), "--alias", model.name]
    command += ["--host", HOST, "--port", str(port), "--offline", "--flash-attn", "off"]
    command += ["--parallel", "1", "--ctx-size", "8192"]
    command += ["--n-predict", "400"]  # So small a model may repeat itself for minutes.
    command += ["--threads", str(min(machine.cores(), 4))]
    if model is weights.LARGE:
        command += ["--chat-template-file", str(chat_template.with_tool_calls(model))]
    return [*command, *model.server_options]


def _environment() -> dict[str, str]:
    """Settings and keys meant for the user's other servers must not reach this one."""
    withheld = ("LLAMA_", "OPENAI_")
    return {name: value for name, value in os.environ.items() if not name.startswith(withheld)}


def _require_free(port: int) -> None:
    """Without this, whatever holds the port could answer the health check."""
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise RuntimeError(
            f"cannot listen on {HOST}:{port} ({os.strerror(error.errno or 0)}): "
            "stop what is using it, or choose another with serve(port=...) or --port"
        ) from None


def _require_alive(process: subprocess.Popen[bytes], log: Path) -> None:
    if process.poll() is not None:
        raise failure(f"llama-server exited with status {process.returncode}", log)


def _wait_until_healthy(process: subprocess.Popen[bytes], port: int, log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not _is_healthy(port):
        _require_alive(process, log)
        if time.monotonic() > deadline:
            raise failure(f"llama-server was not ready after {START_SECONDS} seconds", log)
        time.sleep(0.1)


def _is_healthy(port: int) -> bool:
    # Unlike urllib, http.client never goes through a proxy.
    with closing(HTTPConnection(HOST, port, timeout=2)) as connection:
        try:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        pass
    finally:  # Also reached when a second Ctrl-C cuts the wait short.
        process.kill()
        process.wait()
