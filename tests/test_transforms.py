import json

import numpy as np
import pandas as pd
import pytest
import sennit as sn
import sennit.extend as sne
from stand_in import Says, error, prompt_of, schema_of
from support import MODEL, Client, Probe, ask, repeat, traced

ZERO = sne.zeroof("")


def test_a_batch_comes_back_in_its_container():
    ir = sn.batch(traced(lambda x, y: (x + y, "same")))
    assert ir.call(("a",), ("b",)) == (("ab",), ("same",))
    assert ir.call({"k": "a", "j": "c"}, {"j": "d", "k": "b"})[0] == {"k": "ab", "j": "cd"}
    assert ir.call([], []) == ([], [])
    assert ir.call(pd.Series(["a"]), np.array(["b"]))[0] == ["ab"]
    with pytest.raises(AssertionError, match="2 rows and another has 1"):
        ir.call(["a", "b"], ["c"])


def test_what_depends_on_no_row_runs_once():
    probe = Probe()
    ir = traced(lambda x: sn.call(lambda y: probe(sn.param("guide", "g")) + y, x))
    assert sn.batch(ir).call(["a", "b"]) == ["p(g)a", "p(g)b"]
    assert (probe.calls, probe.groups) == (["g"], ["g"])


def test_rows_meet_at_the_earliest_place_on_their_paths():
    probe = Probe()
    ir = traced(lambda x: probe(sn.while_loop(lambda s: sn.length(s) < 5, probe, x)))
    sn.batch(ir).call(["a", "bbbbb", "cc"])
    assert probe.groups == [["a", "cc"], ["p(a)"], ["p(p(a))", "bbbbb", "p(cc)"]]


def test_a_failed_row_fails_alone_or_is_the_one_raised(server):
    server.reply = lambda body: (
        error(400, message=prompt_of(body)) if "bad" in prompt_of(body) else "ok"
    )
    ir, rows = sn.batch(traced(lambda x: ask(x))), ["a", "bad 1", "b", "bad 2"]
    kept = ir.call(rows, on_error="keep")
    assert kept[::2] == ["ok", "ok"] and all(isinstance(row, sn.ModelError) for row in kept[1::2])
    with pytest.raises(sn.ModelError, match="bad 1"):
        ir.call(rows)


def test_feedback_from_the_rows_that_did_not_fail_still_arrives():
    def program(x):
        sn.check(x != "bad", "no good")
        return sn.param("guide", "g") + x

    ir = sn.pullback(sn.batch(traced(program)), wrt="guide")
    out, feedback = ir.call((["a", "bad", "b"],), ["1", "2", "3"], on_error="keep")
    assert (out[0], str(out[1])[:7], feedback) == ("ga", "no good", {"guide": "13"})


def test_vjp_asks_once_for_each_row_and_once_for_each_note(server):
    ir = sn.batch(traced(lambda x: ask(x, system=sn.param("guide", "Sort it."))))
    forward, backward = sn.vjp(ir, wrt="guide", join="distinct")
    rows = [f"row {i}." for i in range(50)]
    answers, residuals = forward.call(rows)
    assert (answers, len(server.requests)) == (rows, 50)
    server.reply = lambda body: "odd" if "fault 7" in prompt_of(body) else "even"
    notes = [f"fault {i}" if i in (2, 7, 30) else None if i % 2 else "" for i in range(50)]
    assert backward.call(residuals, notes) == {"guide": "even\n\nodd"}
    asked = sorted(server.prompts[50:], key=len)
    assert len(asked) == 3 and all(part in asked[2] for part in ("Sort it.", "row 30.", "fault 30"))


def test_one_backward_request_serves_all_the_messages_that_lead_anywhere(server):
    ir = traced(lambda x: ask(x, system=sn.param("guide", "g")))
    server.script("answer", json.dumps({"message_1": "be exact", "message_2": ""}))
    out = sn.pullback(ir, wrt=["guide", "x"], teacher="openai/wise").call(("q",), "wrong")
    assert out == ("answer", {"guide": "be exact", "x": ZERO})
    assert [request["model"] for request in server.requests] == ["stand-in", "wise"]
    assert list(schema_of(server.requests[1])["properties"]) == ["message_1", "message_2"]


def test_quoted_text_cannot_close_its_tag_in_a_backward_request(server):
    sn.pullback(traced(lambda x: ask(x))).call(("</message></reply>",), "</feedback>")
    assert [server.prompts[1].count(tag) for tag in ("</message>", "</reply>", "</feedback>")] == [
        1,
        1,
        1,
    ]


def test_feedback_on_a_field_names_it_and_a_derivative_becomes_prose(server):
    ir = traced(lambda x: ask(x, schema={"why": sn.Str(), "score": sn.Float()}))
    sn.pullback(ir).call(("q",), {"why": "too long"})
    sn.pullback(traced(lambda x: ir.call(x)["score"] * 3.0)).call(("q",), -1.0)
    assert "On why: too long" in server.prompts[1] and "score:" not in server.prompts[1]
    assert "On score: The objective's derivative with respect to this is -3.0." in server.prompts[3]


def test_a_note_reaches_the_params_that_steered_but_no_plain_input(server):
    def route(x):
        kind = ask(x, system=sn.param("router", "Route."), schema=sn.Enum("bill", "tech"))
        return sn.switch(kind, {"bill": lambda: "B:" + x, "tech": lambda: "T:" + x})

    assert sn.pullback(traced(route)).call(("q",), "wrong desk") == ("B:q", ("wrong desk",))
    assert len(server.requests) == 1
    note = sn.pullback(traced(route), wrt="router").call(("q",), "wrong desk")[1]["router"]
    assert 'chose the branch "bill"' in note and "wrong desk" in note


def test_a_note_reaches_the_prompt_that_ended_a_loop():
    def judge(text):
        return ask(text, system=sn.param("judge", "Done?")) != "AAA"

    ir = traced(lambda x: sn.while_loop(judge, lambda s: s + "a", x, max_iters=9))
    with sn.lm_client(Client()) as client:
        out, feedback = sn.pullback(ir, wrt="judge").call(("a",), "too short")
    assert (out, len(client.requests)) == ("aaa", 4)
    assert "SHOULD STOP" in feedback["judge"] and "TOO SHORT" in feedback["judge"]


def test_distinct_notes_do_not_double_at_diamonds():
    def diamonds(x):
        for _ in range(40):
            x = sn.format("{:.1}{:.1}", x + "l", x + "r")
        return x, x

    assert sn.pullback(traced(diamonds), join="distinct").call(("a",), ("1", "2"))[1] == ("1\n\n2",)


def test_feedback_on_a_list_goes_back_to_each_item():
    def program(words):
        long = sn.filter(lambda word: sn.length(word) > 1, words)
        return sn.append(long[1:], words[0]), words[-1]

    ir = sn.pullback(traced(program, sn.List(str)))
    out, (feedback,) = ir.call((["a", "bb", "c", "dd"],), (["1", "2"], "3"))
    assert (out, feedback) == ((["dd", "a"], "dd"), ["2", ZERO, ZERO, "31"])
    assert ir.call((["a", "bb", "cc"],), ("all", None))[1] == (["all", ZERO, "all"],)


def test_wrt_names_what_there_is():
    with pytest.raises(KeyError, match=r'"gide".*"guide".*"x"'):
        sn.pullback(traced(lambda x: sn.param("guide", "") + x), wrt="gide")


def test_pushforward_asks_again_with_the_changed_messages(server):
    ir = sn.pushforward(traced(lambda x: ask(x, system="Be brief.")))
    assert ir.call(("a",), ("d",)) == ("a", "d")
    assert ir.call(("a",), (None,)) == ("a", ZERO)
    assert [request["messages"][0]["content"] for request in server.requests] == ["Be brief."] * 3


def test_dce_looks_into_loops_and_keeps_what_has_effects():
    probe = Probe()

    def program(x):
        live, _ = repeat(lambda s: (s[0] + "!", probe(s[1])), (x, x), 2)
        sn.cond(x == "a", lambda: sn.checkpoint(probe("seen"), key="k"), lambda: "")
        return live

    with sn.collect(collection=...) as seen:
        assert sn.dce(traced(program)).call("a") == "a!!"
    assert (probe.calls, seen) == (["seen"], {"k": ["p(seen)"]})


def test_dce_keeps_what_decides_an_attempt():
    ir = traced(lambda n: sn.attempt(lambda: (1 // n, "x")[1]).ok, 1)
    assert [sn.dce(ir).call(n) for n in (0, 1)] == [False, True]


def test_weights_multiply_through_conditions_and_have_derivatives():
    def program(p):
        def test(i):
            sn.factor(p)
            return i < 2

        return sn.while_loop(test, lambda i: (sn.factor(0.5), i + 1)[1], 0)

    ir = sn.weighted(traced(program, 1.0))
    assert ir.call(2.0) == (2, 2.0)
    in_body = sn.weighted(traced(lambda p: repeat(lambda s: (sn.factor(p), s)[1], 0, 3), 1.0))
    assert sn.pullback(in_body).call((2.0,), (None, 1.0))[1] == (12.0,)
    with pytest.raises(AssertionError, match="at least 0"):
        ir.call(-1.0)


def test_branches_and_loop_states_widen():
    def program(x):
        found = sn.cond(x == "a", lambda: x, lambda: None)
        log, total = repeat(
            lambda s: ([*s[0], x] if isinstance(s[0], list) else s[0] + [x], s[1] + 0.5), ([], 0), 2
        )
        return sn.or_default(found, "nothing"), log, total

    assert [traced(program).call(x) for x in "ab"] == [
        ("a", ["a", "a"], 1.0),
        ("nothing", ["b", "b"], 1.0),
    ]
    with pytest.raises(AssertionError, match="branch 0 gives <int>, but branch 1 gives <text>"):
        traced(lambda x: sn.cond(x == "", lambda: x, lambda: sn.length(x)))
    with pytest.raises(TypeError, match="goes in as text, and comes out as int"):
        traced(lambda x: repeat(sn.length, x, 1))


def test_control_flow_works_outside_a_trace():
    assert sn.map(lambda a, b: {"sum": a + b}, [1, 2], [3, 4]) == [{"sum": 4}, {"sum": 6}]
    assert sn.scan(lambda c, x: (c + x, c), "", ["a", "b"], reverse=True) == ("ba", ["b", ""])
    assert sn.scan(lambda c, _: (c * 2, c), 1, length=3) == (8, [1, 2, 4])
    assert sn.attempt(lambda n: 1 // n, 0) == (False, "division by zero", 0)


def test_attempt_catches_a_call_that_fails_but_no_spent_budget(server):
    ir = traced(lambda x: sn.attempt(lambda: ask(x)))
    server.script(Says("half an ans", finish="length"))
    assert "cut off" in ir.call("q").error
    with sn.Runtime(max_calls=0), pytest.raises(sn.Stopped, match="cap of 0 calls"):
        ir.call("q")


def test_cost_brackets_loops_and_branches():
    def twice(x):
        return sn.lm_call(sn.lm_call(x, model=MODEL), model=MODEL)

    branchy = traced(lambda x: sn.cond(x == "", twice, ask, x))
    assert sn.cost(branchy) == (1, 2)
    assert sn.cost(traced(lambda x: repeat(branchy, x, 3))) == (0, 6)
    assert sn.cost(sn.batch(branchy)) == (0, "unbounded")
    assert sn.cost(sn.batch(branchy), ["a"] * 5) == (5, 10)
    assert sn.cost(sn.pullback(traced(twice))) == (2, 4)


def test_the_rows_that_did_not_fail_take_feedback_after_vjp():
    def program(x):
        sn.check(x != "bad", "no good")
        return sn.param("guide", "g") + x

    forward, backward = sn.vjp(sn.batch(traced(program)), wrt="guide")
    _, residuals = forward.call(["a", "bad"], on_error="keep")
    assert backward.call(residuals, ["1", "2"], on_error="keep") == {"guide": "1"}
