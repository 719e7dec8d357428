"""Seeded random programs of every construct, each beside a plain Python twin that says what it
must give and which calls it must make.

A program is written against a set of operations, `ops`. With sennit's operations it can be traced,
and with plain Python's it is the twin. It is a block of steps, each of which makes one more text
from the texts so far. Some steps hold blocks of their own.

The order of the random draws, and of the lists of steps, decides which program a seed gives.
"""

import json
import random
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace

import sennit as sn
import sennit.extend as sne
from stand_in import example_of
from support import MODEL, Client, Probe

# A program's own prompts start with this, which tells them from requests for feedback.
QUESTION = "Q:"
# A loop cuts its text to this length, so that it does not grow with each round.
MAX_CARRIED_LENGTH = 20


def digest(text):
    """The model's answer to a prompt."""
    return f"m{zlib.crc32(text.encode()) % 1000}"


def _traced_ask(system, text):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": QUESTION + text}]
    return sn.lm_call(messages, model=MODEL)


def _traced_attempt(function, text):
    outcome = sn.attempt(function, text)
    return sn.cond(outcome.ok, lambda: outcome.value, lambda: outcome.error)


def _plain_attempt(function, text):
    try:
        return function(text)
    except AssertionError as error:
        first_line, _, _ = str(error).partition("\n")
        return first_line


def _plain_check(holds, message):
    assert holds, message


def _plain_cond(flag, if_true, if_false, *args):
    if flag:
        return if_true(*args)
    return if_false(*args)


def _plain_loop(test, body, state, max_iters):
    for _ in range(max_iters):
        if not test(state):
            break
        state = body(state)
    return state


def _plain_scan(step, carry, items, reverse):
    outputs = []
    for item in reversed(items) if reverse else items:
        carry, output = step(carry, item)
        outputs.append(output)
    if reverse:
        outputs.reverse()
    return carry, outputs


class World:
    """The effects of one program, and the two ways to carry out its steps.

    A call of the probe is written "p ARGUMENT", and one of the model "m PROMPT". `expected` lists
    the calls that the twin says must be made, and `calls()` those that the traced program made.
    """

    def __init__(self):
        self.probe = Probe(shares=False)
        self.client = Client(self.reply)
        self.expected = []

        def bracket(text):
            return sn.format("[{}]", self.probe(text))

        def bracket_pullback(operands, *, call):
            _forward, note = operands
            return (sn.format("b'{}", note),)

        # These are custom functions: one with a rule of its own, and one without.
        self.bracket = sn.custom(bracket)
        self.bracket.set_pullback(bracket_pullback)
        self.plain = sn.custom(lambda left, right: left + "~" + right)

    @staticmethod
    def reply(request):
        text = digest(request["messages"][-1]["content"])
        schema = request.get("response_format", {}).get("json_schema", {}).get("schema")
        if schema:
            return json.dumps(example_of(schema, text))
        return text

    def calls(self):
        """The forward calls made since it was last asked, sorted."""
        made = [f"p {argument}" for argument in self.probe.calls]
        for request in self.client.requests:
            prompt = request["messages"][-1]["content"]
            if prompt.startswith(QUESTION):
                made.append(f"m {prompt}")
        self.probe.calls.clear()
        self.client.requests.clear()
        return sorted(made)

    def traced(self):
        """The operations as sennit does them."""
        return SimpleNamespace(
            format=sn.format,
            probe=self.probe,
            bracket=self.bracket,
            plain=self.plain,
            ask=_traced_ask,
            param=sn.param,
            length=sn.length,
            call=sn.call,
            cond=sn.cond,
            switch=sn.switch,
            loop=sn.while_loop,
            scan=sn.scan,
            map=sn.map,
            join=sn.join,
            append=sn.append,
            stop=sn.stop_gradient,
            depends=sn.depends,
            factor=sn.factor,
            check=sn.check,
            mark=lambda text: sn.checkpoint(text, key="k"),
            attempt=_traced_attempt,
            text=sn.concat,
        )

    def plainly(self):
        """The operations in plain Python. Those that stand for calls add to `expected`."""

        def probe(text):
            self.expected.append(f"p {text}")
            return f"p({text})"

        def ask(_system, text):
            prompt = QUESTION + text
            self.expected.append(f"m {prompt}")
            return digest(prompt)

        return SimpleNamespace(
            format=str.format,
            probe=probe,
            bracket=lambda text: f"[{probe(text)}]",
            plain=lambda left, right: left + "~" + right,
            ask=ask,
            param=lambda _name, default: default,
            length=len,
            call=lambda function, *args: function(*args),
            cond=_plain_cond,
            switch=lambda index, branches, *args: branches[index](*args),
            loop=_plain_loop,
            scan=_plain_scan,
            map=lambda function, items: [function(item) for item in items],
            join=str.join,
            append=lambda items, item: [*items, item],
            stop=lambda text: text,
            depends=lambda text, _other: text,
            factor=lambda _weight: None,
            check=_plain_check,
            mark=lambda text: text,
            attempt=_plain_attempt,
            text=lambda text: text,
        )


def _words(text):
    """A short list, whose length depends on the text."""
    return text[:12].replace("(", ",").split(",")


def _weigh_and_mark(ops, left, _right):
    ops.factor(0.5)
    return ops.mark(left)


def _attempt_a_check(ops, left, _right):
    def risky(text):
        ops.check(ops.length(text) % 2 == 0, "odd")
        return text + "."

    return ops.attempt(risky, left)


# Each of these makes a text from two others.
FLAT_STEPS = [
    lambda ops, left, right: left + right,
    lambda ops, left, right: ops.format("<{}|{b}>", left, b=right),
    lambda ops, left, right: ops.text("const"),
    lambda ops, left, right: ops.probe(left),
    lambda ops, left, right: ops.bracket(left),
    lambda ops, left, right: ops.plain(left, right),
    lambda ops, left, right: ops.ask(ops.param("system", "Be brief."), left),
    lambda ops, left, right: ops.param("guide", "g") + left,
    lambda ops, left, right: ops.stop(left) + ops.depends(right, left),
    _weigh_and_mark,
    lambda ops, left, right: _words(left)[-1] + right.upper()[:3],
    _attempt_a_check,
]


@dataclass
class Nest:
    """The random parts of a step that holds blocks. Most such steps use only some of them."""

    body: Callable
    second: Callable
    third: Callable
    rounds: int

    @property
    def is_reversed(self):
        return self.rounds % 2 == 1


def _call_step(nest, ops, left, _right, texts):
    return ops.call(lambda text: nest.body(ops, [*texts, text]), left)


def _cond_step(nest, ops, left, right, texts):
    def if_even(text):
        return nest.body(ops, [*texts, text])

    def if_odd(text):
        return nest.second(ops, [text])

    return ops.cond(ops.length(left) % 2 == 0, if_even, if_odd, right)


def _switch_step(nest, ops, left, right, _texts):
    blocks = (nest.body, nest.second, nest.third)
    branches = [partial(block, ops, [right, left]) for block in blocks]
    return ops.switch(ops.length(left) % len(branches), branches)


def _map_step(nest, ops, left, _right, texts):
    results = ops.map(lambda word: nest.body(ops, [*texts, word]), _words(left))
    return ops.join("+", results)


def _scan_step(nest, ops, left, right, texts):
    def step(carry, word):
        result = nest.body(ops, [*texts, carry, word])
        return result[:MAX_CARRIED_LENGTH], carry + word

    last_carry, outputs = ops.scan(step, left, _words(right), reverse=nest.is_reversed)
    return last_carry + ops.join("/", outputs)


def _loop_step(nest, ops, left, right, texts):
    def goes_on(state):
        result = nest.second(ops, [state["text"], right])
        return state["n"] <= ops.length(result) % 3

    def body(state):
        result = nest.body(ops, [*texts, state["text"]])
        return {
            "text": result[:MAX_CARRIED_LENGTH],
            "n": state["n"] + 1,
            "log": ops.append(state["log"], state["text"]),
        }

    start = {"text": left, "n": 0, "log": []}
    end = ops.loop(goes_on, body, start, max_iters=nest.rounds)
    return end["text"] + ops.join(";", end["log"])


# Each of these makes a text from two others, and its blocks may use all the texts so far.
NESTED_STEPS = [_call_step, _cond_step, _switch_step, _map_step, _scan_step, _loop_step]


def _random_step(dice, depth):
    """A function from the operations and the texts so far to one more text."""
    left_draw = dice.randrange(100)
    right_draw = dice.randrange(100)
    rounds = dice.randrange(4)

    def operands(texts):
        """The left one is among the later half of the texts, so that steps form chains."""
        steps_back = (left_draw % len(texts)) // 2
        return texts[-1 - steps_back], texts[right_draw % len(texts)]

    if depth > 0:
        body, second, third = (_random_block(dice, depth - 1) for _ in range(3))
        if dice.random() < 0.5:
            nest = Nest(body, second, third, rounds)
            nested_step = dice.choice(NESTED_STEPS)
            return lambda ops, texts: nested_step(nest, ops, *operands(texts), texts)

    flat_step = dice.choice(FLAT_STEPS)
    return lambda ops, texts: flat_step(ops, *operands(texts))


def _random_block(dice, depth):
    """A function that runs one to three steps, and gives the last one's text."""
    step_count = dice.randint(1, 3)
    steps = [_random_step(dice, depth) for _ in range(step_count)]

    def block(ops, given_texts):
        texts = list(given_texts)
        for step in steps:
            texts.append(step(ops, texts))
        return texts[-1]

    return block


def program(seed):
    """Gives the world, the IR of two texts, and its twin."""
    dice = random.Random(seed)
    world = World()
    first = _random_block(dice, depth=2)
    second = _random_block(dice, depth=1)

    def run(ops, x, y):
        middle = first(ops, [y, x])
        return {"b": middle, "a": second(ops, [x, y, middle])}

    def twin(x, y):
        return run(world.plainly(), x, y)

    ir = sn.trace(lambda x, y: run(world.traced(), x, y))("x", "y")
    return world, ir, twin


def _type_name(leaf):
    """A variable's type as it is printed, such as "list[text]". Any other leaf counts as text."""
    if not sne.is_irvar(leaf):
        return "text"
    _name, _, type_and_bracket = repr(leaf).partition(": ")
    return type_and_bracket[:-1]


def _value_of_type(type_name, label):
    bare_name = type_name.lstrip("~")
    if bare_name.startswith("list["):
        item_type = bare_name.removeprefix("list[").removesuffix("]")
        return [_value_of_type(item_type, f"{label}{i}") for i in range(2)]
    if "float" in bare_name:
        return 1.0
    return label


def arguments(tree, label="v"):
    """Values for a tree of variables. Every list has two rows, and every text is different."""
    leaves, structure = sn.tree.flatten(tree)
    values = [_value_of_type(_type_name(leaf), f"{label}{i}") for i, leaf in enumerate(leaves)]
    return sn.tree.unflatten(structure, values)
