"""Certificates, and many requests on few connections."""

import asyncio
import datetime
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import sennit as sn
from sennit.events import Text
from stand_in import StandIn, echo
from stand_in_tls import Http2StandIn, certify
from support import MODEL, ask, traced

ASK = traced(lambda x: ask(x))
ASK_ALL = sn.batch(ASK)
BUNDLE_VARIABLES = ["CURL_CA_BUNDLE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"]
# A test that would hang fails after so many seconds.
PATIENCE = 30


@pytest.fixture(autouse=True)
def own_authority(monkeypatch):
    for name in [*BUNDLE_VARIABLES, "SSL_CERT_DIR"]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")


def numbered(count, padding=0):
    return [f"row {i}" + "." * padding for i in range(count)]


def runtime_for(server, **settings):
    return sn.Runtime(base_url=server.url, **{"retries": 0, "timeout": PATIENCE} | settings)


# ---- Certificates ----


@pytest.mark.parametrize("variable", BUNDLE_VARIABLES)
def test_each_variable_names_an_authority_whatever_the_others_name(variable, monkeypatch):
    certify()
    os.rename("ca.pem", "other.pem")
    for name in BUNDLE_VARIABLES:
        monkeypatch.setenv(name, "ca.pem" if name == variable else "other.pem")
    with Http2StandIn() as server, runtime_for(server) as runtime:
        assert ASK_ALL.call(numbered(20)) == numbered(20)
    assert runtime.stats["calls"] == 20
    assert server.connections <= 2  # The first may have been tried with the other bundle.


def test_a_folder_names_authorities_too(monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    monkeypatch.setenv("SSL_CERT_DIR", ".")
    with Http2StandIn() as server, runtime_for(server) as runtime:
        name = subprocess.check_output(["openssl", "x509", "-hash", "-noout", "-in", "ca.pem"])
        os.rename("ca.pem", name.decode().strip() + ".0")
        assert ASK_ALL.call(numbered(20)) == numbered(20)
    assert (runtime.stats["calls"], server.connections) == (20, 2)


def test_the_bundle_is_read_once_for_all_connections_even_beside_a_folder(monkeypatch):
    def remove_bundle(body):
        Path("ca.pem").unlink(missing_ok=True)
        return echo(body)

    monkeypatch.setenv("SSL_CERT_DIR", ".")
    with StandIn(remove_bundle, tls=certify()) as server:
        with runtime_for(server):
            ASK.call("first")
            server.reply = all_at_once(4)
            assert ASK_ALL.call(numbered(4)) == numbered(4)
        assert server.connections >= 4


def test_an_unknown_authority_stops_the_run_at_once_and_says_what_to_do(monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with Http2StandIn() as server, runtime_for(server, retries=8, journal="j.db") as runtime:
        with pytest.raises(sn.Stopped, match="certificate.*name its file in SSL_CERT_FILE"):
            ASK_ALL.call(numbered(50))
    assert (runtime.stats["calls"], runtime.stats["retries"], server.prompts) == (1, 0, [])


@pytest.mark.parametrize(
    ("flaw", "words"),
    [
        ({"host": "elsewhere.invalid"}, "subject name"),
        ({"not_after": datetime.datetime(2020, 1, 1)}, "expired"),
    ],
)
def test_a_trusted_authority_does_not_excuse_a_wrong_certificate(flaw, words):
    with StandIn(tls=certify(**flaw)) as server, runtime_for(server, retries=8) as runtime:
        with pytest.raises(sn.Stopped, match=words):
            ASK.call("a")
    assert (runtime.stats["retries"], server.requests) == (0, [])


def test_a_missing_bundle_is_named(monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "mistyped.pem")
    with Http2StandIn() as server, runtime_for(server, retries=8) as runtime:
        with pytest.raises(sn.Stopped, match="mistyped.pem.*SSL_CERT_FILE"):
            ASK.call("a")
    assert runtime.stats["retries"] == 0


# ---- Sharing connections ----


def all_at_once(count):
    """Returns a server's `reply`, which waits until it has so many requests."""
    crowd = threading.Barrier(count, timeout=PATIENCE)

    def reply(body):
        crowd.wait()
        return echo(body)

    return reply


def test_a_burst_opens_one_connection_for_each_hundred_requests():
    with Http2StandIn(crowd=350) as server, runtime_for(server, concurrency=350):
        assert ASK_ALL.call(numbered(350)) == numbered(350)
    assert server.connections == 4


def test_a_server_of_http_1_gets_a_connection_for_each_request():
    with StandIn(all_at_once(20), tls=certify()) as server, runtime_for(server):
        assert ASK_ALL.call(numbered(20)) == numbered(20)
    assert server.connections == 20


def test_calls_that_wait_for_a_handshake_are_not_yet_sent_or_timed():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        certify()
        url = f"https://127.0.0.1:{silent.getsockname()[1]}/v1"
        with sn.Runtime(base_url=url, timeout=0.2, retries=0) as runtime:
            with pytest.raises(sn.Stopped, match="cannot reach"):
                ASK_ALL.call(numbered(50))
    assert runtime.stats["calls"] == 1


def ask_with_few_descriptors(server, count):
    """Asks for so many replies at once, in a process that has descriptors for 12 connections."""
    code = f"""if True:
        import resource, sennit as sn
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
        rows = [str(i) for i in range({count})]
        ask = sn.trace(lambda text: sn.lm_call(text, model={MODEL!r}))("")
        with sn.Runtime(base_url={server.url!r}, concurrency={count}, retries=0):
            assert sn.batch(ask).call(rows) == rows
    """
    subprocess.run([sys.executable, "-c", code], check=True, timeout=PATIENCE)


def test_descriptors_bound_the_connections_and_not_the_requests_that_share_them():
    with Http2StandIn(crowd=150) as server:
        ask_with_few_descriptors(server, 150)
    with StandIn(all_at_once(12), tls=certify()) as server:
        ask_with_few_descriptors(server, 60)
    assert server.connections == 12


# ---- Servers that turn requests away ----


@pytest.mark.parametrize("padding", [0, 70_000])
def test_a_connection_that_the_server_retires_costs_no_row_and_no_second_payment(padding):
    rows = numbered(60, padding)
    with Http2StandIn(requests_per_connection=7) as server:
        with runtime_for(server, concurrency=10) as runtime:
            assert ASK_ALL.call(rows) == rows
    assert server.refused > 0
    assert sorted(server.prompts) == sorted(rows)
    assert runtime.stats["calls"] == len(rows)


def test_refusals_do_not_add_up_over_a_long_run():
    with Http2StandIn(requests_per_connection=3) as server, runtime_for(server):
        for _ in range(30):
            assert ASK_ALL.call(numbered(4)) == numbered(4)
    assert server.refused > 20


def test_a_server_may_allow_few_streams():
    with Http2StandIn(streams=5, crowd=30) as server, runtime_for(server, retries=8):
        assert ASK_ALL.call(numbered(30)) == numbered(30)
    assert len(server.prompts) == 30


def test_each_request_on_a_connection_that_is_cut_is_asked_once_more():
    with Http2StandIn(crowd=20, cuts=1) as server, runtime_for(server, retries=1):
        assert ASK_ALL.call(numbered(20)) == numbered(20)
    assert sorted(server.prompts) == sorted(numbered(20) * 2)


# ---- Streams, time-outs and cancelling ----


def test_streams_that_share_a_connection_keep_their_own_texts():
    rows = numbered(40)
    texts = [""] * len(rows)
    with Http2StandIn(crowd=40) as server, runtime_for(server):
        for event in ASK_ALL.stream(rows):
            if isinstance(event, Text):
                texts[event.row] += event.text
    assert texts == event.value == rows
    assert server.connections == 1


def test_a_stream_shows_its_text_before_it_ends():
    with Http2StandIn() as server, runtime_for(server):
        events = ASK.stream("stall a while")
        assert "stall a while".startswith(next(events).text)
        server.release()
        assert list(events)[-1].value == "stall a while"


def test_a_request_that_has_timed_out_is_not_asked_again_on_the_same_connection():
    with Http2StandIn(deaf_connections=1) as server, runtime_for(server, timeout=1, retries=1):
        assert ASK_ALL.call(numbered(3)) == numbered(3)


async def start_stalled(server, *prompts):
    tasks = [asyncio.create_task(ASK.acall(prompt)) for prompt in prompts]
    while len(server.prompts) < len(prompts):
        await asyncio.sleep(0.005)
    return tasks


def test_cancelling_tells_the_server_to_stop():
    with Http2StandIn() as server, runtime_for(server):
        events = ASK.stream("stall for ever")
        next(events)
        events.close()
        assert server.cancelled.wait(PATIENCE)


def test_cancelling_spares_the_other_requests_on_the_connection():
    async def cancel_one():
        cancelled, kept = await start_stalled(server, "stall 1", "stall 2")
        cancelled.cancel()
        await asyncio.wait([cancelled])
        assert await ASK.acall("next") == "next"
        assert server.cancelled.is_set()
        server.release()
        return await kept

    with Http2StandIn() as server, runtime_for(server):
        assert asyncio.run(cancel_one()) == "stall 2"
    assert (server.connections, len(server.prompts)) == (1, 3)


def test_the_reply_to_a_cancelled_call_still_reaches_the_journal():
    async def cancel():
        [task] = await start_stalled(server, "stall")
        task.cancel()
        await asyncio.wait([task])
        server.release()

    with Http2StandIn() as server:
        with runtime_for(server, journal="j.db"):
            asyncio.run(cancel())
        with runtime_for(server, journal="j.db", offline=True):
            assert ASK.call("stall") == "stall"
