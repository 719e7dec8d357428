"""Workloads with no model, which speed.py runs by name.

Each takes a library's name and a scale, which is 1 for the full size. It checks the library's
answers, and returns its figures by name. Autoform and DSPy are slow, so they get fewer runs.
"""

import importlib
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

Figures = dict[str, float]
Work = Callable[[], object]

# These are the smallest programs of the libraries that have no `trace`.
FIRST_CALL = {
    "python": "assert 'b' + '!' == 'b!'",
    "dspy": "import dspy; dspy.configure(lm=dspy.utils.DummyLM([{'y': 'b!'}]))\n"
    "assert dspy.Predict('x -> y')(x='b').y == 'b!'",
}


def seconds(work: Work, runs: int = 5) -> float:
    """Returns the median time of so many runs."""
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def expect(given: object, wanted: object) -> None:
    assert given == wanted, given


def start_up(name: str, scale: float) -> Figures:
    """Times a new process that imports the library, makes a tiny program and calls it."""
    traced = f"import {name} as a; assert a.trace(lambda x: a.concat(x, '!'))('').call('b') == 'b!'"
    command = [sys.executable, "-c", FIRST_CALL.get(name, traced)]
    is_slow = name in ("autoform", "dspy")
    runs = 3 if is_slow or scale < 1 else 31
    return {"ms": 1e3 * seconds(lambda: subprocess.run(command, check=True), runs)}


def brackets(library: Any, equations: int) -> Any:
    """Traces a program of so many equations. Each works on a short text, and none is dead."""

    def program(x: Any) -> list[Any]:
        return [library.concat(library.format(f"<{i}:{{}}>", x), x) for i in range(equations // 2)]

    return library.trace(program)("")


def trace_and_call(name: str, scale: float) -> Figures:
    """Times the tracing and the calling of 1,000 equations, per equation."""
    equations = 1000
    outputs = equations // 2
    to_ns_per_equation = 1e9 / equations
    expected = [f"<{i}:q>q" for i in range(outputs)]
    figures = {}
    if name == "python":
        templates = [f"<{i}:{{}}>" for i in range(outputs)]
        call = partial(lambda text: [template.format(text) + text for template in templates], "q")
    else:
        library = importlib.import_module(name)
        call = partial(brackets(library, equations).call, "q")
        figures["trace_ns"] = to_ns_per_equation * seconds(lambda: brackets(library, equations), 11)
    assert call() == expected
    runs = 21 if name == "autoform" else 501
    figures["call_ns"] = to_ns_per_equation * seconds(call, runs)
    return figures


def batch(name: str, scale: float) -> Figures:
    """Times small and large batches, alone and with a pullback, per equation and row."""
    library = importlib.import_module(name)
    equations = 20
    ir = brackets(library, equations)
    batched = library.batch(ir)
    pulled = library.batch(library.pullback(ir))

    def numbered_rows(count: int) -> list[str]:
        return [f"row {i}" for i in range(count)]

    def forward_ns(rows: list[str], runs: int) -> float:
        assert batched.call(rows)[3] == [f"<3:{row}>{row}" for row in rows]
        steps = equations * len(rows)
        return 1e9 / steps * seconds(partial(batched.call, rows), runs)

    def pullback_ns(rows: list[str], runs: int) -> float:
        # Each output gets its row's text as a note, which reaches the argument by two paths.
        notes = [rows] * (equations // 2)
        call = partial(pulled.call, (rows,), notes)
        # The result is not kept in a variable, so its memory is free before the timing starts.
        assert call()[1][0] == [row * equations for row in rows]
        steps = equations * len(rows)
        return 1e9 / steps * seconds(call, runs)

    rows = numbered_rows(2000)
    if name == "autoform":
        return {"ns": forward_ns(rows, runs=1)}
    figures = {"ns": forward_ns(rows, runs=101)}
    figures["pullback_ns"] = pullback_ns(rows, runs=101)

    rows = numbered_rows(int(200_000 * scale))
    figures["large_ns"] = forward_ns(rows, runs=5)
    figures["large_pullback_ns"] = pullback_ns(rows, runs=5)
    return figures


def reinterpret(name: str, scale: float) -> Figures:
    """Counts the sines among 1,000 equations. The time is from the function to its first result."""
    # Slub is a layer over JAX. Sennit has both interfaces, so here it plays both parts.
    jax = importlib.import_module("sennit" if name == "sennit" else "jax")
    package = name.removesuffix("+jit")
    api = importlib.import_module(f"{package}.interpreter")
    handlers = importlib.import_module(f"{package}.handlers")
    numpy = importlib.import_module(f"{jax.__name__}.numpy")

    @partial(jax.tree_util.register_dataclass, meta_fields=("sines",), data_fields=())
    @dataclass(frozen=True)
    class Count(api.InterpreterContext):  # type: ignore[name-defined,misc]
        sines: int = 0

        def push(self) -> "Count":
            return self

        pop = push

    def count(interpreter: Any, context: Count, eqn: Any, operands: Any) -> Any:
        context = replace(context, sines=context.sines + 1)
        return handlers.default_primitive_handler(interpreter, context, eqn, operands)

    def first_result() -> None:
        # The function is made anew for each run, so that no library finds it in a cache.
        chain = lambda x: reduce(lambda y, _: numpy.sin(y) + x, range(500), x)  # noqa: E731
        counting = api.reinterpret(chain, api.Interpreter(api.Dispatcher({jax.lax.sin_p: count})))
        out, context = (counting if package == name else jax.jit(counting))(Count(), numpy.ones(4))
        assert context.sines == 500 and abs(float(out[0]) - 1.934563) < 1e-5

    return {"ms": 1e3 * seconds(first_result)}


def growth(name: str, scale: float) -> Figures:
    """Finds how much longer ten times the size takes, for each kind of work."""
    sn = importlib.import_module(name)
    from sennit.interpreter import Dispatcher, Interpreter, InterpreterContext, reinterpret

    def looped(step: Callable[[Any], Any], start: Any, size: int) -> Work:
        """Returns a loop that makes its state one longer in each round."""

        def final_length(state: Any) -> Any:
            return sn.length(sn.while_loop(lambda _: True, step, state, max_iters=size))

        ir = sn.trace(final_length)(start)
        return lambda: expect(ir.call(start), size + 1)

    def joined(size: int) -> Work:
        """Returns a pullback that joins the notes from many uses of one argument."""

        def repeated(text: Any) -> Any:
            result = text
            for _ in range(size):
                result = result + text
            return result

        ir = sn.pullback(sn.trace(repeated)(""))
        return lambda: expect(ir.call(("a",), "n")[1], ("n" * (size + 1),))

    def transformed(transform: Callable[[Any], Any], size: int) -> Work:
        """Returns the transforming of a program of so many equations."""
        ir = brackets(sn, size)
        transform(ir).verify()
        return lambda: transform(ir)

    unchanged = partial(
        reinterpret, interpreter=Interpreter(Dispatcher()), context=InterpreterContext()
    )
    kinds: dict[str, Callable[[int], Work]] = {
        "batch": partial(transformed, sn.batch),
        "pullback": partial(transformed, sn.pullback),
        "pushforward": partial(transformed, sn.pushforward),
        "dce": partial(transformed, sn.dce),
        "reinterpret": partial(transformed, unchanged),
        "text": partial(looped, lambda text: text + ".", "."),
        "list": partial(looped, lambda items: sn.append(items, "."), ["."]),
        "feedback": joined,
    }
    size = int(10_000 * scale)
    figures = {}
    for kind, work_of_size in kinds.items():
        large = seconds(work_of_size(10 * size), runs=3)
        small = seconds(work_of_size(size), runs=9)
        figures[kind] = large / small
    return figures


def threads(name: str, scale: float) -> Figures:
    """Finds how many times one thread's work two threads do in the same time."""
    sn = importlib.import_module(name)
    steps = int(3e6 * scale)
    ir = sn.trace(lambda end: sn.while_loop(lambda i: i < end, lambda i: i + 1, 0))(0)

    with ThreadPoolExecutor(2) as pool:

        def seconds_to_count(ends: list[int]) -> float:
            return seconds(lambda: expect(list(pool.map(ir.call, ends)), ends))

        one_thread = seconds_to_count([steps])
        two_threads = seconds_to_count([steps, steps])
    return {"speed_up": 2 * one_thread / two_threads}
