"""Seeded random programs of every construct, each beside a plain Python twin that says what it
must give and which calls it must make."""

import json
import random
import zlib
from types import SimpleNamespace

import sennit as sn
import sennit.extend as sne
from stand_in import example_of
from support import MODEL, Client, Probe


def digest(text):
    return f"m{zlib.crc32(text.encode()) % 1000}"


class World:
    """The effects of one program, and the two ways to carry out its steps."""

    def __init__(self):
        self.probe = Probe(shares=False)
        self.client = Client(self.reply)
        self.expected = []

        def bracket(x):
            return sn.format("[{}]", self.probe(x))

        self.bracket = sn.custom(bracket)
        self.bracket.set_pullback(lambda t, *, call: (sn.format("b'{}", t[1]),))
        self.plain = sn.custom(lambda x, y: x + "~" + y)

    @staticmethod
    def reply(request):
        text = digest(request["messages"][-1]["content"])
        schema = request.get("response_format", {}).get("json_schema", {}).get("schema")
        return json.dumps(example_of(schema, text)) if schema else text

    def calls(self):
        """The forward calls made since it was last asked."""
        asked = [r["messages"][-1]["content"] for r in self.client.requests]
        made = [f"p {x}" for x in self.probe.calls] + [
            f"m {x}" for x in asked if x.startswith("Q:")
        ]
        del self.probe.calls[:], self.client.requests[:]
        return sorted(made)

    def noted(self, call, result):
        self.expected.append(call)
        return result

    def traced(self):
        def attempt(function, x):
            outcome = sn.attempt(function, x)
            return sn.cond(outcome.ok, lambda: outcome.value, lambda: outcome.error)

        return SimpleNamespace(
            format=sn.format,
            probe=self.probe,
            bracket=self.bracket,
            plain=self.plain,
            ask=lambda s, x: sn.lm_call(
                [{"role": "system", "content": s}, {"role": "user", "content": "Q:" + x}],
                model=MODEL,
            ),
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
            mark=lambda x: sn.checkpoint(x, key="k"),
            attempt=attempt,
            text=sn.concat,
        )

    def plainly(self):
        def loop(test, body, state, max_iters):
            for _ in range(max_iters):
                if not test(state):
                    break
                state = body(state)
            return state

        def scan(step, carry, items, reverse):
            ys = []
            for item in items[:: -1 if reverse else 1]:
                carry, y = step(carry, item)
                ys.append(y)
            return carry, ys[:: -1 if reverse else 1]

        def check(holds, message):
            assert holds, message

        def attempt(function, x):
            try:
                return function(x)
            except AssertionError as error:
                return str(error).partition("\n")[0]

        def probe(x):
            return self.noted(f"p {x}", f"p({x})")

        return SimpleNamespace(
            format=str.format,
            probe=probe,
            bracket=lambda x: f"[{probe(x)}]",
            plain=lambda x, y: x + "~" + y,
            ask=lambda _, x: self.noted(f"m Q:{x}", digest("Q:" + x)),
            param=lambda _, default: default,
            length=len,
            call=lambda f, *args: f(*args),
            cond=lambda flag, yes, no, *args: (yes if flag else no)(*args),
            switch=lambda i, branches, *args: branches[i](*args),
            loop=loop,
            scan=scan,
            map=lambda f, items: [f(item) for item in items],
            join=str.join,
            append=lambda items, item: [*items, item],
            stop=lambda x: x,
            depends=lambda x, _: x,
            factor=lambda _: None,
            check=check,
            mark=lambda x: x,
            attempt=attempt,
            text=lambda x: x,
        )


def _step(dice, depth):
    """A function from the operations and the texts so far to one more text."""
    i, j, n = dice.randrange(100), dice.randrange(100), dice.randrange(4)
    f, g, h = (_block(dice, depth - 1) if depth else None for _ in range(3))

    def words(text):
        return text[:12].replace("(", ",").split(",")

    def scanned(o, x, y, env):
        carry, ys = o.scan(
            lambda c, w: (f(o, [*env, c, w])[:20], c + w), x, words(y), reverse=n % 2 == 1
        )
        return carry + o.join("/", ys)

    def looped(o, x, y, env):
        def body(s):
            return {
                "text": f(o, [*env, s["text"]])[:20],
                "n": s["n"] + 1,
                "log": o.append(s["log"], s["text"]),
            }

        state = {"text": x, "n": 0, "log": []}
        end = o.loop(
            lambda s: s["n"] <= o.length(g(o, [s["text"], y])) % 3, body, state, max_iters=n
        )
        return end["text"] + o.join(";", end["log"])

    def risky(o, x):
        o.check(o.length(x) % 2 == 0, "odd")
        return x + "."

    flat = [
        lambda o, x, y, env: x + y,
        lambda o, x, y, env: o.format("<{}|{b}>", x, b=y),
        lambda o, x, y, env: o.text("const"),
        lambda o, x, y, env: o.probe(x),
        lambda o, x, y, env: o.bracket(x),
        lambda o, x, y, env: o.plain(x, y),
        lambda o, x, y, env: o.ask(o.param("system", "Be brief."), x),
        lambda o, x, y, env: o.param("guide", "g") + x,
        lambda o, x, y, env: o.stop(x) + o.depends(y, x),
        lambda o, x, y, env: (o.factor(0.5), o.mark(x))[1],
        lambda o, x, y, env: words(x)[-1] + y.upper()[:3],
        lambda o, x, y, env: o.attempt(lambda z: risky(o, z), x),
    ]
    nested = [
        lambda o, x, y, env: o.call(lambda z: f(o, [*env, z]), x),
        lambda o, x, y, env: o.cond(
            o.length(x) % 2 == 0, lambda z: f(o, [*env, z]), lambda z: g(o, [z]), y
        ),
        lambda o, x, y, env: o.switch(
            o.length(x) % 3, [lambda k=k: k(o, [y, x]) for k in (f, g, h)]
        ),
        lambda o, x, y, env: o.join("+", o.map(lambda w: f(o, [*env, w]), words(x))),
        scanned,
        looped,
    ]
    chosen = dice.choice(nested if depth and dice.random() < 0.5 else flat)
    return lambda o, env: chosen(o, env[-1 - i % len(env) // 2], env[j % len(env)], env)


def _block(dice, depth):
    steps = [_step(dice, depth) for _ in range(dice.randint(1, 3))]

    def block(o, env):
        env = list(env)
        for step in steps:
            env.append(step(o, env))
        return env[-1]

    return block


def program(seed):
    """Gives the world, the IR of two texts, and its twin."""
    dice, world = random.Random(seed), World()
    first, second = _block(dice, 2), _block(dice, 1)

    def run(o, x, y):
        middle = first(o, [y, x])
        return {"b": middle, "a": second(o, [x, y, middle])}

    ir = sn.trace(lambda x, y: run(world.traced(), x, y))("x", "y")
    return world, ir, lambda x, y: run(world.plainly(), x, y)


def arguments(tree, label="v"):
    """Values for a tree of variables. Every list has two rows."""

    def value(described, label):
        if described.lstrip("~").startswith("list["):
            return [value(described.lstrip("~")[5:-1], f"{label}{i}") for i in range(2)]
        return 1.0 if "float" in described else label

    leaves, structure = sn.tree.flatten(tree)
    types = [
        repr(leaf).partition(": ")[2][:-1] if sne.is_irvar(leaf) else "text" for leaf in leaves
    ]
    return sn.tree.unflatten(
        structure, [value(each, f"{label}{i}") for i, each in enumerate(types)]
    )
