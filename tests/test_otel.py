"""The spans of `sennit.otel`, as OpenTelemetry's own SDK exports them."""

import asyncio
import json
import subprocess
import sys

import pytest
import sennit as sn
import sennit.otel
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes
from opentelemetry.trace import SpanKind, StatusCode
from stand_in import Http, error
from stand_in_replies import Says
from support import MODEL, ask, traced

ASK = traced(lambda x: ask(x, name="ask"))


@sn.tool
def shout(text: str) -> str:
    """Says a text aloud."""
    return text.upper()


class Telemetry:
    def __init__(self):
        self._exporter = InMemorySpanExporter()
        self.provider = TracerProvider(shutdown_on_exit=False)
        self.provider.add_span_processor(SimpleSpanProcessor(self._exporter))

    def runtime(self, content=False, **settings):
        return sn.Runtime(on_call=sennit.otel.spans(self.provider, content=content), **settings)

    @property
    def spans(self):
        return self._exporter.get_finished_spans()


@pytest.fixture
def telemetry(caplog):
    yield Telemetry()
    assert caplog.get_records("call") == []  # Neither the hook nor the SDK has found a fault.


def test_a_span_describes_its_call_without_its_content(server, telemetry):
    with telemetry.runtime(price=(1e6, 2e6)):
        sn.lm_call(
            "secret", model="openai/m", name="ask", temperature=0.5, max_tokens=9, stop=["."]
        )
    (span,) = telemetry.spans
    assert (span.name, span.kind) == ("chat m", SpanKind.CLIENT)
    assert span.status.status_code is StatusCode.UNSET
    attributes = dict(span.attributes)
    assert attributes.pop("sennit.call")
    assert attributes == {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "m",
        "gen_ai.request.temperature": 0.5,
        "gen_ai.request.max_tokens": 9,
        "gen_ai.request.stop_sequences": (".",),
        "gen_ai.response.finish_reasons": ("stop",),
        "gen_ai.usage.input_tokens": 10,
        "gen_ai.usage.output_tokens": 5,
        "sennit.name": "ask",
        "sennit.attempts": 1,
        "sennit.replayed": False,
        "sennit.cost": 20,
    }


def test_a_span_lies_inside_its_parent_and_around_the_servers_work(server, telemetry):
    tracer = telemetry.provider.get_tracer("user")

    def reply(body):
        with tracer.start_as_current_span("server"):
            return "ok"

    server.reply = reply
    with telemetry.runtime(), tracer.start_as_current_span("parent"):
        ASK.call("x")
    inner, span, parent = telemetry.spans
    assert span.parent.span_id == parent.context.span_id
    assert parent.start_time < span.start_time < inner.start_time
    assert inner.end_time < span.end_time < parent.end_time


def test_each_task_is_the_parent_of_its_own_calls(server, telemetry):
    async def work(name):
        with telemetry.provider.get_tracer("user").start_as_current_span(name) as parent:
            await traced(lambda x: ask(x, name=name)).acall("x")
        return name, parent.context.span_id

    async def both():
        return dict(await asyncio.gather(work("a"), work("b")))

    with telemetry.runtime():
        parents = asyncio.run(both())
    children = [span for span in telemetry.spans if span.parent]
    assert {span.attributes["sennit.name"]: span.parent.span_id for span in children} == parents


@pytest.mark.parametrize("content", [False, True])
def test_a_failure_is_an_error_whose_message_is_content(server, telemetry, content):
    server.script(error(400, message="cannot take secret"))
    with telemetry.runtime(content), pytest.raises(sn.ModelError):
        ASK.call("secret")
    (span,) = telemetry.spans
    assert span.status.status_code is StatusCode.ERROR
    assert span.attributes["error.type"] == "ModelError"
    assert ("secret" in span.to_json()) == bool(span.status.description) == content


def run_agent(server):
    server.script(Says(tools=[("shout", {"text": "secret"})]), "Done.")
    sn.agent("Shout the secret.", model=MODEL, tools=[shout])


def test_a_tool_has_a_span(server, telemetry):
    with telemetry.runtime():
        run_agent(server)
    _, tool, _ = telemetry.spans
    assert (tool.name, tool.kind) == ("execute_tool shout", SpanKind.INTERNAL)
    assert not any("secret" in span.to_json().lower() for span in telemetry.spans)


def test_content_is_recorded_when_asked_for(server, telemetry):
    with telemetry.runtime(content=True):
        run_agent(server)
    _, tool, last = (span.attributes for span in telemetry.spans)
    assert json.loads(tool["gen_ai.tool.call.arguments"]) == {"text": "secret"}
    assert json.loads(tool["gen_ai.tool.call.result"]) == "SECRET"

    user, assistant, result = json.loads(last["gen_ai.input.messages"])
    assert user == {"role": "user", "parts": [{"type": "text", "content": "Shout the secret."}]}
    assert [(part["type"], part["name"]) for part in assistant["parts"]] == [("tool_call", "shout")]
    assert result["parts"][0]["id"] == assistant["parts"][0]["id"]
    assert json.loads(last["gen_ai.output.messages"]) == [
        {
            "role": "assistant",
            "parts": [{"type": "text", "content": "Done."}],
            "finish_reason": "stop",
        }
    ]


def test_the_names_are_those_of_the_conventions(server, telemetry):
    details = {"cached_tokens": 2, "cache_write_tokens": 1}
    usage = {"prompt_tokens": 9, "completion_tokens": 1, "prompt_tokens_details": details}
    cached = {"choices": [{"message": {"content": "a"}, "finish_reason": "stop"}], "usage": usage}
    picture = [{"role": "user", "content": ["Look.", sn.Image(b"\x89PNG", "image/png")]}]
    with telemetry.runtime(content=True, base_url=server.url, api_key="sk-of-this-test"):
        run_agent(server)
        server.script(Http(200, cached))
        sn.lm_call(picture, model=MODEL, temperature=1, top_p=1, max_tokens=9, seed=1, stop=["."])
        sn.lm_schema_call("x", model=MODEL, schema={"n": sn.Int()})
        for provider in ("anthropic", "azure", "deepseek", "gemini", "groq", "mistral", "xai"):
            sn.lm_call("x", model=f"{provider}/m")

    def values_of(name):
        return {span.attributes[name] for span in telemetry.spans if name in span.attributes}

    known = {value for name, value in vars(gen_ai_attributes).items() if name.startswith("GEN_AI")}
    used = {name for span in telemetry.spans for name in span.attributes if "sennit." not in name}
    assert used <= known and len(used) == 19
    for name, choices in [
        ("gen_ai.provider.name", gen_ai_attributes.GenAiProviderNameValues),
        ("gen_ai.operation.name", gen_ai_attributes.GenAiOperationNameValues),
        ("gen_ai.output.type", gen_ai_attributes.GenAiOutputTypeValues),
    ]:
        assert values_of(name) <= {choice.value for choice in choices}


def test_without_opentelemetry_only_this_module_is_missing():
    code = (
        "import sys; sys.modules['opentelemetry'] = None; from sennit import *; import sennit.otel"
    )
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "pip install 'sennit[otel]'" in said
