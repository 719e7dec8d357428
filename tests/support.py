"""What the tests share."""

import inspect
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import sennit as sn
import sennit.extend as sne

MODEL = "openai/stand-in"
ROOT = Path(__file__).resolve().parent.parent
COMMAND = str(Path(sys.executable).parent / "sennit")


def traced(function, *examples):
    """Without examples, each argument is text."""
    parameters = inspect.signature(function).parameters.values()
    texts = ["x" for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD and p.default is p.empty]
    return sn.trace(function)(*(examples or texts))


def ask(prompt, system=None, **settings):
    messages = [] if system is None else [{"role": "system", "content": system}]
    return sn.lm_call([*messages, {"role": "user", "content": prompt}], model=MODEL, **settings)


def repeat(body, state, times):
    return sn.while_loop(lambda _: True, body, state, max_iters=times)


def command(*args, stdin=None):
    return subprocess.run(
        [COMMAND, *map(str, args)], capture_output=True, text=True, input=stdin, timeout=60
    )


class Probe:
    """A primitive with all its rules, which lists its calls. Named p, it gives `p(x)`, the tangent
    `dp(x,tangent)` and the feedback `p'(x,note)`."""

    def __init__(self, name="p", batched=True, shares=True):
        self.calls, self.groups = [], []
        self.prim = prim = sne.Prim(name)

        def impl(x):
            self.calls.append(x)
            return sn.format(name + "({})", x)

        def batch(triple):
            size, axis, xs = triple
            self.groups.append(xs)
            if not axis and shares:
                return prim.bind(xs), False
            xs = xs if axis else [xs] * size
            return [prim.bind(x) for x in (xs.values() if isinstance(xs, dict) else xs)], True

        sne.abstract_rules.set(prim, lambda _: sne.StrAVal())
        sne.impl_rules.set(prim, impl)
        sne.push_rules.set(prim, lambda t: (prim.bind(t[0]), sn.format("d" + name + "({},{})", *t)))
        sne.pull_fwd_rules.set(prim, lambda x: (prim.bind(x), {"x": x}))
        sne.pull_bwd_rules.set(prim, lambda t: sn.format(name + "'({},{})", t[0]["x"], t[1]))
        if batched:
            sne.batch_rules.set(prim, batch)

    def __call__(self, x):
        return self.prim.bind(x)


class Client:
    """A client for `lm_client`, which answers `reply(request)`."""

    def __init__(self, reply=lambda request: request["messages"][-1]["content"].upper()):
        self.reply, self.requests = reply, []

    def completion(self, **request):
        self.requests.append(request)
        message = SimpleNamespace(content=self.reply(request))
        return SimpleNamespace(choices=[SimpleNamespace(message=message)])
