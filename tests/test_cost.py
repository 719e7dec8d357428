"""What requests cost, and that a cap on it holds."""

import json
import sqlite3
from pathlib import Path

import pytest
import sennit as sn
from stand_in import KEY, Http, Says
from support import MODEL, ask, command, traced

MINI = "openai/gpt-4o-mini"  # It is retired, so its list price of 0.15, 0.6 and 0.075 stays.
CLAUDE = "anthropic/claude-haiku-4-5"
ASK = traced(lambda x: ask(x))


def chat(**usage):
    choice = {"message": {"content": "ok"}, "finish_reason": "stop"}
    return Http(200, {"choices": [choice], "usage": usage})


def message(**usage):
    content = [{"type": "text", "text": "ok"}]
    return Http(200, {"content": content, "stop_reason": "end_turn", "usage": usage})


def response(**usage):
    said = {"type": "message", "content": [{"type": "output_text", "text": "ok"}]}
    return Http(200, {"status": "completed", "output": [said], "usage": usage})


def stats_of(server, model, reply, **settings):
    server.script(reply)
    with sn.Runtime(base_url=server.url, api_key=KEY, **settings) as runtime:
        sn.lm_call("a", model=model)
    return runtime.stats


# Counting

COUNTS = {"prompt_tokens": 100, "completion_tokens": 10}
THOUGHT = {"completion_tokens_details": {"reasoning_tokens": 40}}
CACHED = {"cached_tokens": 60, "cache_write_tokens": 30}
CACHED_APART = {"cache_read_input_tokens": 60, "cache_creation_input_tokens": 30}


@pytest.mark.parametrize(
    ("model", "reply", "plain", "read", "written", "output"),
    [
        (MODEL, chat(**COUNTS | THOUGHT | {"completion_tokens": 50}), 100, 0, 0, 50),
        (MODEL, chat(**COUNTS, **THOUGHT, total_tokens=150), 100, 0, 0, 50),
        (MODEL, chat(**COUNTS, **THOUGHT), 100, 0, 0, 50),
        (MODEL, chat(**COUNTS, total_tokens=150), 100, 0, 0, 50),
        (MODEL, chat(**COUNTS, prompt_tokens_details=CACHED), 10, 60, 30, 10),
        (MODEL, chat(**COUNTS, prompt_tokens_details=CACHED, **CACHED_APART), 10, 60, 30, 10),
        (MODEL, chat(**COUNTS, prompt_cache_hit_tokens=60), 40, 60, 0, 10),
        (MODEL, chat(**COUNTS, prompt_tokens_details=None, total_tokens=-5), 100, 0, 0, 10),
        (CLAUDE, message(input_tokens=10, output_tokens=5, **CACHED_APART), 10, 60, 30, 5),
        (
            "openai/responses/x",
            response(input_tokens=100, output_tokens=5, input_tokens_details=CACHED),
            *(10, 60, 30, 5),
        ),
    ],
)
def test_each_token_is_counted_and_priced_once(server, model, reply, plain, read, written, output):
    stats = stats_of(server, model, reply, price=(2, 10, 0.2, 2.5))
    assert (stats["input_tokens"], stats["output_tokens"]) == (plain + read + written, output)
    assert stats["cost"] * 1e6 == pytest.approx(
        2 * plain + 10 * output + 0.2 * read + 2.5 * written
    )
    stats = stats_of(server, model, reply, price=(2, 10))
    assert stats["cost"] * 1e6 == pytest.approx(2 * (plain + read + written) + 10 * output)


@pytest.mark.parametrize(
    "stated",
    [
        {"cost": 0.5},
        {"cost_in_usd_ticks": 5 * 10**9},
        {"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.4}},
    ],
)
def test_a_stated_cost_wins_over_the_table_but_not_over_the_user(server, stated):
    reply = chat(**COUNTS, **stated)
    for model in (MINI, MODEL):
        stats = stats_of(server, model, reply)
        assert (stats["cost"], stats["unpriced"]) == (pytest.approx(0.5), 0)
    assert stats_of(server, MINI, reply, price=(1e6, 0))["cost"] == 100


def test_details_keep_their_type_and_the_journal_the_cost(server):
    server.script(chat(**COUNTS, prompt_tokens_details=CACHED, cost=0.5))
    for _ in range(2):
        with sn.Runtime(journal="j.db"):
            assert ask("a", details=True)["usage"] == {"input": 100, "output": 10}
    journal = sqlite3.connect("j.db")
    assert journal.execute("SELECT cost FROM replies").fetchall() == [(0.5,)]
    journal.close()


# The table


@pytest.mark.parametrize(
    "model",
    [MINI, MINI + "-2024-07-18", MINI + "-20240718", "azure/GPT-4o-mini", "openrouter/" + MINI],
)
def test_a_listed_model_needs_no_price(server, model):
    reply = chat(**COUNTS, prompt_tokens_details={"cached_tokens": 60})
    cost = stats_of(server, model, reply, max_cost=1)["cost"]
    assert cost * 1e6 == pytest.approx(40 * 0.15 + 60 * 0.075 + 10 * 0.6)


def test_responses_costs_the_same(server):
    stats = stats_of(server, "openai/responses/gpt-4o-mini", response(input_tokens=10**6))
    assert stats["cost"] == pytest.approx(0.15)


def test_a_long_prompt_is_dearer_as_a_whole(server):
    model = "anthropic/claude-sonnet-4-5"
    costs = [stats_of(server, model, message(input_tokens=n))["cost"] for n in (200_000, 200_001)]
    assert costs == pytest.approx([0.6, 1.200006])


@pytest.mark.parametrize(
    "model", [MODEL, MINI + "-next", "openai/gpt-oss-20b", "ollama/gpt-4o-mini"]
)
def test_an_unknown_price_is_said_to_be_so_and_takes_no_cap(server, model):
    with pytest.raises(sn.ConfigError, match=f"needs a price for {model}, which is unknown"):
        stats_of(server, model, "ok", max_cost=1)
    assert not server.requests
    assert stats_of(server, model, "ok")["unpriced"] == 1


def test_a_job_is_refused_before_its_first_step_is_paid_for(server):
    ir = traced(lambda text: ask(sn.lm_call(text, model=MINI)))
    with pytest.raises(sn.ConfigError, match=MODEL):
        sn.run(ir, [{"text": "a"}], max_cost=1, journal=None)
    assert not server.requests


# The cap


@pytest.mark.parametrize("max_tokens", [None, 20])
@pytest.mark.parametrize("stated", [{}, {"cost": 0.03}])
def test_a_cap_holds_against_hidden_reasoning(server, max_tokens, stated):
    server.reply = lambda _: chat(**COUNTS, total_tokens=30_100, **stated)
    ir = traced(lambda x: sn.lm_call(x, model=MINI, max_tokens=max_tokens))
    with sn.Runtime(max_cost=0.1) as runtime, pytest.raises(sn.Stopped, match="cost cap"):
        sn.batch(ir).call(["a"] * 100)
    assert 0.08 < runtime.stats["cost"] <= 0.1


def test_cheap_replies_at_first_do_not_open_the_way_for_many_dear_ones(server):
    server.script(*[chat(**COUNTS)] * 20)
    server.reply = lambda _: chat(**COUNTS, total_tokens=15_100)
    with sn.Runtime(max_cost=0.05) as runtime, pytest.raises(sn.Stopped, match="cost cap"):
        sn.batch(ASK.with_model(MINI)).call(["a"] * 100)
    assert 0.04 < runtime.stats["cost"] <= 0.05


def test_a_small_cap_allows_a_job_that_fits_it(server):
    image = sn.Image(b"GIF89a" + bytes(10**6))
    with sn.Runtime(max_cost=0.002):
        assert sn.batch(ASK.with_model(MINI)).call(["a"] * 20) == ["a"] * 20
        assert sn.lm_call([{"role": "user", "content": ["b", image]}], model=MINI) == "b"


# What is shown


def test_a_dry_run_foresees_the_cost(server, capsys):
    rows = [{"x": "a" * 3000}] * 10
    forecast = sn.run(ASK.with_model(MINI), rows, dry_run=True)["withheld_cost"]
    assert forecast["prompts"] == pytest.approx(10 * 1000 * 0.15e-6, rel=0.05)
    assert forecast["reply_token"] == pytest.approx(10 * 0.6e-6) and forecast["listed_on"]
    with sn.Runtime(dry_run=True) as runtime:
        for _ in range(2):
            counts = sn.run(ASK.with_model(MINI), rows, runtime=runtime)
            assert counts["withheld_cost"] == pytest.approx(forecast)
    assert sn.run(ASK, rows, dry_run=True)["withheld_cost"]["prompts"] is None
    assert f"The price of {MODEL} is unknown" in capsys.readouterr().err


def test_the_command_shows_the_cost_or_that_it_is_unknown(server):
    def said(*flags):
        done = command("run", "p.sennit", "in.jsonl", "-o", "out.jsonl", "--no-journal", *flags)
        return done.stdout + done.stderr

    ASK.save("p.sennit")
    Path("in.jsonl").write_text('{"x": "a"}\n')
    server.reply = lambda _: chat(**COUNTS, prompt_tokens_details=CACHED)
    assert "cost unknown" in said() and f"price of {MODEL} is unknown" in said("--dry-run")
    assert "in dollars at the list prices of 20" in said("--dry-run", "--model", MINI)
    assert "cost 0.000207;" in said("--price", "2,10,0.2,2.5", "--max-cost", "1")
    for wrong in ("2", "2,10,1", "2,10,1,1,1", "2,-10", "2,10,"):
        assert "two numbers" in said("--price", wrong)


# Anthropic's cache


def marked(body):
    """The places of a request's marks."""
    parts = {"tools": body.get("tools"), "system": body.get("system")}
    parts |= dict(enumerate(body["messages"]))
    return [place for place, part in parts.items() if "cache_control" in json.dumps(part)]


def test_shared_examples_are_marked_and_the_row_is_not(server):
    roles = ["system", "user", "assistant", "user", "assistant", "user"]
    messages = [{"role": role, "content": "text"} for role in roles]
    sn.lm_call(messages, model=CLAUDE)
    sn.lm_call("alone", model=CLAUDE)
    own = {"type": "text", "text": "mine", "cache_control": {"type": "ephemeral"}}
    sn.lm_call([*messages[:-1], {"role": "user", "content": [own]}], model=CLAUDE)
    assert [marked(body) for body in server.requests] == [["system", 3], [], ["system", 4]]


def test_an_agent_marks_its_tools_and_its_latest_results(server):
    @sn.tool
    def look(word: str) -> str:
        """Looks a word up."""
        return word

    server.script(*[Says(tools=[("look", {"word": "a"})])] * 2, "done")
    assert sn.agent("a", tools=[look], model=CLAUDE) == "done"
    assert [marked(body) for body in server.requests] == [["tools"], ["tools", 2], ["tools", 4]]
