"""The move `rewrite` treats a prompt as a list of rules, and lets scores choose among guesses."""

import pytest
import sennit as sn
from stand_in import Says, prompt_of
from support import Client, ask, traced

WORDS = [{"text": f"word{i}", "right": f"word{i}"[::-1]} for i in range(24)]
HOUSE_RULES = """You work at a harbour, e.g. in the office.  Never quote a price.

1. Copy it. Be polite!
2. Keep {"berth": 1} as it is.
"""


def rules(*texts):
    return "\n".join(f"<rule>{text}</rule>" for text in texts)


def obeys(guide, text):
    return text[::-1] if "Reverse it." in guide else text


class Tuning:
    """Tunes one prompt. `write(question)` is the writer, and `answer(guide, text)` the model."""

    def __init__(self, write, answer=obeys, guide="Help.", rows=WORDS, **settings):
        self.questions = []
        self.guides = []

        def reply(body):
            if body["model"].endswith("writer"):
                self.questions.append(prompt_of(body))
                return write(prompt_of(body))
            self.guides.append(body["messages"][0]["content"])
            return answer(self.guides[-1], prompt_of(body))

        ir = traced(lambda text: ask(text, sn.param("guide", guide)))
        settings = {"label": "right", "max_calls": 200, "progress": False} | settings
        with sn.lm_client(Client(reply)):
            self.result = sn.optimize(
                ir, rows, moves="rewrite", teacher="openai/writer", **settings
            )
        self.prompt = self.result.program.params["guide"]

    def runs_with(self, words):
        return sum(words in guide for guide in self.guides)


def test_guesses_race_and_a_bad_one_costs_one_row():
    tuning = Tuning(lambda _: rules("Sing it.", "Now: Reverse it.", "Hum it."))
    assert tuning.prompt == "Help.\nNow: Reverse it."
    assert (tuning.runs_with("Sing it."), tuning.runs_with("Hum it.")) == (1, 1)
    assert len(tuning.questions) == 1
    verdicts = [candidate["verdict"] for candidate in tuning.result.candidates]
    assert verdicts == ["scored", "rejected", "rejected", "scored"]


def test_of_guesses_that_do_as_well_the_shortest_wins():
    assert Tuning(lambda _: rules("Now, Reverse it.", "Reverse it.")).prompt == "Help.\nReverse it."


def test_the_writer_sees_pairs_alone_and_then_misses_beside_rows_that_went_right():
    def answer(_, text):
        return text[::-1] if int(text[4:]) % 2 else "a gull"

    pairs, other_pairs, cases = Tuning(lambda _: rules("Sing it."), answer).questions[:3]
    assert pairs != other_pairs
    assert pairs.count("Input: word") == pairs.count("drow\n") == 6 and "a gull" not in pairs
    assert cases.count("a gull") >= 3 and "This went right" in cases


def test_a_writer_that_is_asked_again_about_the_misses_sees_what_was_tried():
    first, second = Tuning(lambda _: rules("Sing it."), guide=HOUSE_RULES).questions[:2]
    assert "Sing it." not in first and "<tried>Sing it.</tried>" in second


def test_the_first_clause_of_a_guess_at_the_task_races_too():
    def answer(guide, text):
        return text[::-1] if "Read it right to left" in guide and "sing" not in guide else text

    tuning = Tuning(lambda _: rules("Read it right to left and then sing it"), answer)
    assert tuning.prompt == "Help.\nRead it right to left"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (rules("Reverse it."), HOUSE_RULES.replace("as it is.", "as it is.\nReverse it.")),
        (
            "<old>Copy it.</old> <rule>Reverse it.</rule>",
            HOUSE_RULES.replace("Copy it.", "Reverse it."),
        ),
    ],
    ids=["add", "edit"],
)
def test_the_rest_of_a_long_prompt_stays_as_it_was(reply, expected):
    assert Tuning(lambda _: reply, guide=HOUSE_RULES).prompt == expected


def test_a_rule_of_the_users_goes_if_that_scores_better():
    def answer(guide, text):
        return text if "price" in guide else text[::-1]

    tuning = Tuning(lambda _: "<old>Never quote a price.</old><rule></rule>", answer, HOUSE_RULES)
    assert tuning.prompt == HOUSE_RULES.replace("  Never quote a price.", "")
    removal = {"param": "guide", "text": None, "replaces": "Never quote a price."}
    assert tuning.result.rules == [removal | {"gain": 1, "rows": 8}]


@pytest.mark.parametrize("lost", ["  Never quote a price.", " Be polite!", "1. Copy it. "])
def test_a_rule_of_the_users_comes_back_if_losing_it_gained_nothing(lost):
    wanted = HOUSE_RULES + "Reverse it."
    reply = f"<prompt>{wanted.replace(lost, '')}</prompt>"
    assert Tuning(lambda _: reply, guide=HOUSE_RULES).prompt == wanted


@pytest.mark.parametrize("tag", ["rule", "prompt"])
def test_a_code_fence_around_a_guess_is_no_part_of_it(tag):
    guess = {"rule": "Reverse it.", "prompt": "Help.\nReverse it."}[tag]
    tuning = Tuning(lambda _: f"<{tag}>\n```text\n{guess}\n```\n</{tag}>")
    assert tuning.prompt == "Help.\nReverse it." and tuning.runs_with("```") == 0


def test_a_long_prompt_is_not_replaced_whole():
    tuning = Tuning(lambda _: "<prompt>Reverse it.</prompt>", guide=HOUSE_RULES)
    assert tuning.prompt == HOUSE_RULES
    assert "it changes 5 of the prompt's rules at once" in str(tuning.result)


def test_a_rule_stays_only_while_removing_it_hurts_and_the_result_has_its_gain():
    def answer(guide, text):
        needed = "Reverse it." if int(text[4:]) % 4 else "Mind the fours."
        return text[::-1] if needed in guide else text

    reply = rules("Take a breath. Reverse it. Smile at it. Mind the fours.")
    tuning = Tuning(lambda _: reply, answer, rows=WORDS[8:], val=WORDS[:8])
    assert tuning.prompt == "Help.\nReverse it. Mind the fours."
    gains = [(rule["text"], rule["gain"], rule["rows"]) for rule in tuning.result.rules]
    assert gains == [("Reverse it.", 0.75, 8), ("Mind the fours.", 0.25, 8)]
    assert 'guide: added "Reverse it." (+75.0 points on 8 rows)' in str(tuning.result)


def test_guesses_that_mend_different_misses_are_validated_together():
    needs = ["Mind the tide.", "Mind the wind.", "Mind the fog."]

    def answer(guide, text):
        return text[::-1] if needs[int(text[4:]) % 3] in guide else text

    reply = rules(needs[0], "Sing it.", needs[1]) + f"<old>Copy it.</old>{rules(needs[2])}"
    tuning = Tuning(lambda _: reply, answer, HOUSE_RULES, WORDS[9:12], val=WORDS[:6])
    first = next(c for c in tuning.result.candidates[1:] if c["verdict"] == "scored")
    assert first["score"] == 1 and first["changes"] == {"guide": tuning.prompt}
    assert [rule["gain"] for rule in tuning.result.rules] == pytest.approx([1 / 3] * 3)
    assert "1. Mind the fog. Be polite!" in tuning.prompt


@pytest.mark.parametrize("budget", [100, 200, 400])
def test_calls_are_held_back_to_test_each_rule(budget):
    def answer(guide, text):
        return obeys(guide, text) if int(text[4:]) % 4 else "a gull"

    def write(question):
        return rules("Smile at it. Reverse it.", f"Sing {len(question)} times, dear gull.")

    rows = [{"text": f"word{i}", "right": f"word{i}"[::-1]} for i in range(300)]
    result = Tuning(write, answer, rows=rows, max_calls=budget).result
    gains = {rule["text"]: rule["gain"] for rule in result.rules}
    assert gains.pop("Reverse it.") > 0.4 and result.spent <= budget
    assert gains == {} or (budget == 100 and gains == {"Smile at it.": 0})


def test_a_gain_that_the_budget_could_not_measure_is_none():
    result = Tuning(lambda _: rules("Smile at it. Reverse it."), val=WORDS[:8], max_calls=26).result
    assert [(rule["gain"], rule["rows"]) for rule in result.rules] == [(None, 0), (None, 0)]
    assert "not measured" in str(result)


@pytest.mark.parametrize(
    "wordy", ["Well, " * 10, Says("Well", finish="length")], ids=["long", "cut"]
)
def test_the_task_and_the_form_are_learned_together(server, wordy):
    def reply(body):
        if "<prompt>" in prompt_of(body):
            return rules("Sing it.", "Reverse it.")
        guide = body["messages"][0]["content"]
        return obeys(guide, prompt_of(body)) if "no other words" in guide else wordy

    server.reply = reply
    ir = traced(lambda text: ask(text, sn.param("guide", "Help.")))
    result = sn.optimize(ir, WORDS, label="right", moves="rewrite", max_calls=60, progress=False)
    form = "Reply with only one word, and no other words."
    assert result.changes == {"guide": f"Help.\nReverse it.\n{form}"}


def test_the_right_answer_in_the_wrong_form_is_evidence_for_a_rule():
    def answer(guide, text):
        if "Reverse it." in guide and "no other words" not in guide:
            return f"It is {text[::-1]}."
        return obeys(guide, text)

    tuning = Tuning(lambda _: rules("Hum it.", "Reverse it.", "Sing it."), answer)
    assert tuning.result.score == 1 and len(tuning.result.rules) == 2


@pytest.mark.parametrize(
    ("label", "words"),
    [
        (lambda i: i * 7, "only one number"),
        (lambda i: chr(ord("a") + i), "only one letter"),
        (lambda i: f"tar {i}, rope", "a list separated by commas"),
        (lambda i: ("port", "starboard")[i % 2], "exactly one of these"),
    ],
)
def test_a_rule_for_the_form_needs_no_writer(label, words):
    def answer(guide, text):
        return f"{label(int(text))}" if words in guide else f"I would say {label(int(text))}."

    rows = [{"text": str(i), "right": label(i)} for i in range(24)]
    assert Tuning(lambda _: "No idea.", answer, rows=rows).result.score == 1


@pytest.mark.parametrize(
    "block",
    [
        "The word:\n{text}\nAnswer:",
        "The word:\n\n{text}\n\nAnswer:",
        "## Input\n\n<word>\n\n{text}\n\n</word>",
    ],
)
def test_a_rule_goes_before_the_input_of_a_template_and_its_headings(server, block):
    def reply(body):
        if "<prompt>" in prompt_of(body):
            return rules("Reverse it.")
        return obeys(prompt_of(body), prompt_of(body).split()[-2])

    server.reply = reply
    form = "<role>You help.</role>\n\n" + block
    ir = traced(lambda text: ask(sn.format(sn.param("form", form), text=text)))
    result = sn.optimize(ir, WORDS, label="right", moves="rewrite", max_calls=60, progress=False)
    assert result.changes == {"form": form.replace(block, "Reverse it.\n" + block)}


@pytest.mark.parametrize("slip", ["Reverse it, I think.", "<rule>Reverse it."])
def test_a_writer_that_breaks_the_form_is_shown_its_reply_and_asked_again(slip):
    tuning = Tuning(lambda question: rules("Reverse it.") if slip in question else slip)
    assert tuning.prompt == "Help.\nReverse it." and len(tuning.questions) == 2


def test_when_every_proposal_fails_the_result_says_why():
    result = Tuning(lambda _: "Shall I? Reverse it.", max_calls=40).result
    count = len(result.candidates) - 1
    assert (result.changes, result.rules) == ({}, [])
    assert f"{count} of {count} proposals: the model's reply has no rule between tags" in str(
        result
    )


def test_a_writer_that_never_keeps_the_form_is_given_up():
    result = Tuning(lambda _: "Shall I? Reverse it.", max_calls=1000).result
    assert result.stopped == "the writer gave no usable guess in 6 rounds"


def test_the_limit_on_size_is_on_the_whole_prompt():
    tuning = Tuning(
        lambda question: rules(f"{len(question)} " + "tide " * 150),
        lambda guide, _: str(len(guide)),
        metric=lambda _, size: int(size) / 1e6,
        label=None,
    )
    assert 1500 < len(tuning.prompt) <= len("Help.") + 2000
    assert any("too long" in str(candidate["reason"]) for candidate in tuning.result.candidates)


def test_a_note_on_a_prompt_is_asked_for_as_a_rule_and_one_on_an_input_is_not(server):
    def two_steps(text):
        return ask(ask(text, sn.param("guide", "Help.")))

    sn.pullback(traced(two_steps), wrt="guide").call(("word",), "Wrong.")
    on_second_step, on_first_step = server.prompts[2:]
    assert "general rule" in on_first_step and "general rule" not in on_second_step
