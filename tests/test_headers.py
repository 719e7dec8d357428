"""A user's own headers are sent, and their values are kept as secret as keys."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import sennit as sn
from stand_in import KEY, Http, error

MODEL = "openai/any"
SECRET = "lighthouse/keeper+0123456789=="
GATEWAY = {"X-Gateway-Key": SECRET}


def ask(question="Which way?", model=MODEL):
    return sn.lm_call(question, model=model)


def is_on_disk(text):
    return any(text.encode() in path.read_bytes() for path in Path().iterdir())


@pytest.mark.parametrize("model", [MODEL, "openai/responses/any", "anthropic/any"])
def test_each_protocol_sends_them(server, model):
    with sn.Runtime(headers=GATEWAY | {"X-Empty": ""}):
        ask(model=model)
    assert server.headers[0]["x-gateway-key"] == SECRET
    assert server.headers[0]["x-empty"] == ""


def test_the_nearest_setting_wins(server, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "A: env\r\nno colon\n\nB : env:1\nUser-Agent: env")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "E: other")
    own = {"openai/own": {"headers": {"c": "model", "D": None, "authorization": "Token own"}}}
    with sn.Runtime(headers={"a": "runtime", "C": "runtime", "D": "runtime"}, models=own):
        for model in (MODEL, "openai/own", "anthropic/any"):
            ask(model=model)

    assert [[sent.get(name) for name in "abcde"] for sent in server.headers] == [
        ["runtime", "env:1", "runtime", "runtime", None],
        ["runtime", "env:1", "model", None, None],
        ["runtime", None, "runtime", "runtime", "other"],
    ]
    assert server.headers[0]["user-agent"] == "env"
    assert [sent["authorization"] for sent in server.headers[:2]] == [f"Bearer {KEY}", "Token own"]


def test_a_new_value_replays_the_journal(server):
    for headers in (None, GATEWAY, {"X-Gateway-Key": "another"}):
        with sn.Runtime(journal="answers.db", headers=headers):
            ask()
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "headers",
    [
        {"X-Key": "keeper\r\nX-Other: two"},
        {"X-Key": "keeper\n"},
        {"X-Key": "keeper\0"},
        {"X-Key": "keeper é"},
        {"X-Key": ["keeper"]},
        {"X-Key: keeper": "one"},
        {"": "keeper"},
        {"content-length": "3"},
        "X-Key: keeper",
        [("X-Key", "keeper")],
    ],
)
def test_bad_headers_are_refused_unquoted(headers):
    for settings in ({"headers": headers}, {"models": {MODEL: {"headers": headers}}}):
        with pytest.raises(sn.ConfigError, match="header") as raised:
            sn.Runtime(**settings)
        assert "keeper" not in str(raised.value)


def test_a_bad_variable_is_named(server, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: keeper\rX-Other: two")
    with sn.Runtime(), pytest.raises(sn.ConfigError, match="OPENAI_CUSTOM_HEADERS") as raised:
        ask()
    assert "keeper" not in str(raised.value)


@pytest.mark.parametrize(
    "echo",
    [
        error(400, message=f"who is {SECRET}?"),
        Http(400, f"<p>who is {SECRET}?".encode()),
        Http(400, rb'{"error": "who is lighthouse\/keeper\u002B0123456789\u003d\u003d?"}'),
    ],
)
@pytest.mark.parametrize("value", [SECRET, f"Bearer {SECRET}"])
def test_an_error_that_echoes_one_is_masked(server, echo, value):
    server.script(echo)
    with sn.Runtime(headers={"X-Key": value}), pytest.raises(sn.ModelError, match=r"who is \*+\?"):
        ask()


def test_an_answer_that_echoes_one_is_masked(server):
    server.reply = lambda body: f"It is {SECRET}."
    ir = sn.trace(lambda question: ask(question))("x")
    with sn.Runtime(journal="answers.db", headers=GATEWAY) as runtime:
        assert ir.call("whole") == f"It is {'*' * len(SECRET)}."
        assert "keeper" not in repr(list(ir.stream("streamed")))
    assert "keeper" not in repr(runtime) + repr(runtime.stats)
    assert not is_on_disk("keeper")


def test_an_answer_keeps_what_a_model_could_say_by_itself(server):
    headers = {"X-Title": "The Harbour Help Desk", "HTTP-Referer": "https://harbour.example"}
    said = "The Harbour Help Desk is at https://harbour.example"
    with sn.Runtime(headers=headers):
        assert ask(said) == said


def test_a_job_and_the_command_take_them(server):
    ir = sn.trace(lambda text: ask(text))("x")
    ir.save("ask.sennit")
    Path("rows.jsonl").write_text(json.dumps({"text": "one"}) + "\n")
    sn.run(ir, "rows.jsonl", output="first.jsonl", headers=GATEWAY)

    command = [Path(sys.executable).with_name("sennit"), "run", "ask.sennit", "rows.jsonl"]
    command += ["-o", "second.jsonl", "--header", f"X-Gateway-Key: {SECRET}", "--header", "B:2"]
    for more, status in (["--dry-run"], 0), ([], 0), (["--header", SECRET], 2):
        done = subprocess.run(command + more, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        assert "keeper" not in done.stdout + done.stderr

    assert [sent["x-gateway-key"] for sent in server.headers] == [SECRET] * 2
    assert server.headers[1]["b"] == "2"
    assert not is_on_disk("keeper")
