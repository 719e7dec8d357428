"""What the tests share."""

import inspect
import linecache
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import sennit as sn
import sennit.extend as sne

MODEL = "openai/stand-in"
ROOT = Path(__file__).resolve().parent.parent
COMMAND = str(Path(sys.executable).parent / "sennit")


def _is_required_positional(parameter):
    is_positional = parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
    return is_positional and parameter.default is parameter.empty


def traced(function, *examples):
    """Traces a function. Without examples, each required argument is text."""
    if not examples:
        parameters = inspect.signature(function).parameters.values()
        examples = ["x" for parameter in parameters if _is_required_positional(parameter)]
    return sn.trace(function)(*examples)


def ask(prompt, system=None, **settings):
    """Calls the stand-in model with a user's message, after a system message if one is given."""
    messages = []
    if system is not None:
        messages.append({"role": "system", "content": system})
    messages.append({"role": "user", "content": prompt})
    return sn.lm_call(messages, model=MODEL, **settings)


def repeat(body, state, times):
    """Applies `body` to the state so many times, as one loop of the program."""
    return sn.while_loop(lambda _: True, body, state, max_iters=times)


def command(*args, stdin=None):
    """Runs the sennit command, and returns the finished process with its output as text."""
    return subprocess.run(
        [COMMAND, *map(str, args)], capture_output=True, text=True, input=stdin, timeout=60
    )


class Probe:
    """A primitive with all its rules, which lists its calls.

    Named p, it gives `p(x)`, the tangent `dp(x,tangent)` and the feedback `p'(x,note)`. `calls`
    lists the argument of each call, and `groups` that of each use of the batch rule. Unless it is
    `batched` it has no batch rule. If it `shares`, a value common to all rows costs one call.
    """

    def __init__(self, name="p", batched=True, shares=True):
        self.calls = []
        self.groups = []
        prim = sne.Prim(name)
        self.prim = prim

        def impl(value):
            self.calls.append(value)
            return sn.format(name + "({})", value)

        def push(operands):
            value, tangent = operands
            return prim.bind(value), sn.format("d" + name + "({},{})", value, tangent)

        def pull_forward(value):
            residuals = {"x": value}
            return prim.bind(value), residuals

        def pull_backward(operands):
            residuals, note = operands
            return sn.format(name + "'({},{})", residuals["x"], note)

        def batch(operands):
            """Returns the result, and whether it has a value for each row."""
            size, is_batched, values = operands
            self.groups.append(values)
            if not is_batched and shares:
                return prim.bind(values), False
            if not is_batched:
                rows = [values] * size
            elif isinstance(values, dict):
                rows = values.values()
            else:
                rows = values
            return [prim.bind(row) for row in rows], True

        sne.abstract_rules.set(prim, lambda _: sne.StrAVal())
        sne.impl_rules.set(prim, impl)
        sne.push_rules.set(prim, push)
        sne.pull_fwd_rules.set(prim, pull_forward)
        sne.pull_bwd_rules.set(prim, pull_backward)
        if batched:
            sne.batch_rules.set(prim, batch)

    def __call__(self, x):
        return self.prim.bind(x)


def _shout_last_message(request):
    return request["messages"][-1]["content"].upper()


class Client:
    """A client for `lm_client`, which answers `reply(request)` and lists its requests."""

    def __init__(self, reply=_shout_last_message):
        self.reply = reply
        self.requests = []

    def completion(self, **request):
        self.requests.append(request)
        message = SimpleNamespace(content=self.reply(request))
        return SimpleNamespace(choices=[SimpleNamespace(message=message)])


def run_cell(source, name, names):
    """Runs code as a notebook does, which keeps the source where `sennit.program` finds it."""
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    exec(compile(source, name, "exec"), names)
