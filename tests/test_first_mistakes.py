"""What is written by someone who guesses at the interface: it works, or is told what would."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
import sennit as sn
from stand_in import Says, error
from support import MODEL, ask, command, traced

ROWS = [{"text": "ab", "same": "ab", "twice": "abab"}, {"text": "c", "same": "c", "twice": "no"}]


@dataclass
class Place:
    country: str


@sn.tool
def country_of(city: str) -> str:
    """Gives a city's country."""
    return {"Oslo": "NO"}[city]


def echoes(text: str):
    return {"same": text, "twice": text + text}


@pytest.fixture
def saved():
    traced(echoes).save("p.sennit")
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))


# ---- Labels and columns ----


@pytest.mark.parametrize("label", [["same", "twice"], ("twice", "same")])
def test_labels_may_be_listed(label):
    assert sn.evaluate(echoes, ROWS, label=label).fields == {"same": 1, "twice": 0.5}


def test_a_list_of_one_label_is_that_label():
    assert sn.evaluate(traced(lambda text: text + text), ROWS, label=["twice"]).score == 0.5


@pytest.mark.parametrize("second", ["twice", "twice=twice"])
def test_the_flag_for_a_label_may_be_repeated(saved, second):
    done = command("eval", "p.sennit", "rows.jsonl", "--label=same", "--label", second, "--json")
    assert json.loads(done.stdout)["fields"] == {"same": 1, "twice": 0.5}


@pytest.mark.parametrize("label", ["twise", ["same", "twise"]])
def test_a_misspelt_label_is_named_beside_the_outputs(label):
    with pytest.raises(sn.ConfigError, match=r'no output "twise"; it has \("same", "twice"\)'):
        sn.evaluate(echoes, ROWS, label=label)


def test_only_a_missing_input_gets_advice_on_inputs():
    with pytest.raises(KeyError, match=r"inputs=\{NAME: COLUMN\}"):
        sn.run(echoes, [{"body": "a"}])
    with pytest.raises(sn.ConfigError, match=r'no column "x"; its columns are .*"twice"$'):
        sn.evaluate(echoes, ROWS, label={"same": "x"})


# ---- Arguments ----


@pytest.mark.parametrize("function", [sn.run, sn.evaluate, sn.optimize, sn.blame, sn.cheapen])
def test_an_unknown_keyword_is_refused_by_the_function_that_was_called(function):
    name = function.__name__
    with pytest.raises(TypeError, match=rf"^{name}\(\) .*'max_call'; did you mean 'max_calls'"):
        function(echoes, ROWS, max_call=3)
    with sn.Runtime(), pytest.raises(TypeError, match="with_model"):
        function(echoes, ROWS, model=MODEL)


def test_a_python_file_is_told_from_a_saved_program(saved):
    Path("p.py").write_text("import sennit\n")
    done = command("run", "p.py", "rows.jsonl", "-o", "out.csv")
    assert done.returncode == 2 and ".save(path)" in done.stderr


# ---- Tools ----


def test_a_failed_row_names_the_tool():
    ir = traced(lambda city: country_of(city))
    message = "KeyError: 'Lima', in the tool country_of"
    assert sn.run(ir, [{"city": "Lima"}])[0]["error"] == message
    assert sn.run(ir, [{"city": "Lima"}], "out.csv")["first_error"] == message
    assert message in Path("out.csv").read_text()
    with pytest.raises(KeyError) as raised:
        ir.call("Lima")
    assert raised.value.args == ("Lima",)


def test_an_agents_prompt_has_the_exception_alone(server):
    server.script(Says(tools=[("country_of", {"city": "Lima"})]), "unknown")
    sn.run(traced(lambda text: sn.agent(text, model=MODEL, tools=[country_of])), ROWS[:1])
    assert server.prompts[-1] == "Error: KeyError: 'Lima'"


@pytest.mark.parametrize("schema", [Place, None])
def test_tools_that_are_only_offered_bring_a_warning(server, schema):
    def locate(text: str) -> schema or str:
        return ask(text, schema=schema, tools=[country_of])

    with pytest.warns(UserWarning, match=r"sennit\.agent"):
        sn.batch(locate)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("promised", [dict, dict[str, Any], Any])
def test_a_function_may_promise_the_whole_reply(promised):
    def choose(text: str) -> promised:
        return ask(text, tools=[country_of])

    assert "tool_calls" in sn.batch(choose).out_ir_tree


# ---- Stopping ----


def test_a_refusal_says_whether_there_was_a_key(server, monkeypatch):
    server.reply = lambda _: error(401, message="Who are you.")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong")
    with sn.Runtime(), pytest.raises(sn.Stopped, match=r"Who are you; check the key$"):
        ask("a")
    monkeypatch.delenv("OPENAI_API_KEY")
    with sn.Runtime(), pytest.raises(sn.Stopped, match=r"check the key, since none is set$"):
        ask("a")


@pytest.mark.parametrize(("function", "settings"), [(sn.run, {}), (sn.evaluate, {"label": "same"})])
def test_ctrl_c_tells_how_to_resume(capsys, function, settings):
    @sn.tool
    def interrupt(text: str) -> str:
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        function(traced(lambda text: interrupt(text)), ROWS, **settings)
    assert "sennit.journal; run this again" in capsys.readouterr().err


# ---- Tuning ----


def test_tuning_shows_a_missing_field_as_null_and_returns_no_bare_program(server):
    def extract(text: str):
        return ask(text, sn.param("guide", "g"), schema={"a": int | None, "b": int})

    server.reply = lambda _: json.dumps({"a": 1, "b": 1})
    rows = [{"text": f"row {i}", "a": None, "b": 2} for i in range(12)]
    best = sn.optimize(extract, rows, label=["a", "b"], max_calls=30, moves=["rewrite"])
    assert any('Output: {"a": null, "b": 2}' in prompt for prompt in server.prompts)
    with pytest.raises(TypeError, match=r"^give the \.program of this Optimization$"):
        sn.run(best, rows)
