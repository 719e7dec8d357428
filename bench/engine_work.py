"""Workloads with no model. Each takes a library's name, checks its answers, and gives figures."""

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
FIRST_CALL = {
    "python": "assert 'b' + '!' == 'b!'",
    "dspy": "import dspy; dspy.configure(lm=dspy.utils.DummyLM([{'y': 'b!'}]))\n"
    "assert dspy.Predict('x -> y')(x='b').y == 'b!'",
}


def seconds(work: Callable[[], object], runs: int = 5) -> float:
    """The median."""
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def start_up(name: str, scale: float) -> Figures:
    traced = f"import {name} as a; assert a.trace(lambda x: a.concat(x, '!'))('').call('b') == 'b!'"
    command = [sys.executable, "-c", FIRST_CALL.get(name, traced)]
    runs = 3 if name in ("autoform", "dspy") or scale < 1 else 31
    return {"ms": 1e3 * seconds(lambda: subprocess.run(command, check=True), runs)}


def brackets(library: Any, equations: int) -> Any:
    """Each equation works on a short text, and none is dead."""

    def program(x: Any) -> list[Any]:
        return [library.concat(library.format(f"<{i}:{{}}>", x), x) for i in range(equations // 2)]

    return library.trace(program)("")


def trace_and_call(name: str, scale: float) -> Figures:
    expected, runs = [f"<{i}:q>q" for i in range(500)], 21 if name == "autoform" else 501
    if name == "python":
        templates = [f"<{i}:{{}}>" for i in range(500)]
        call = partial(lambda x: [template.format(x) + x for template in templates], "q")
        figures = {}
    else:
        library = importlib.import_module(name)
        call = partial(brackets(library, 1000).call, "q")
        figures = {"trace_ns": 1e6 * seconds(lambda: brackets(library, 1000), 11)}
    assert call() == expected
    return figures | {"call_ns": 1e6 * seconds(call, runs)}


def batch(name: str, scale: float) -> Figures:
    library, figures = importlib.import_module(name), {}
    ir = brackets(library, 20)
    batched, pulled = library.batch(ir), library.batch(library.pullback(ir))
    for size, count in {"": 2000, "large_": int(200_000 * scale)}.items():
        rows = [f"row {i}" for i in range(count)]
        runs, steps = 1 if name == "autoform" else 5 if size else 101, 20 * count
        assert batched.call(rows)[3] == [f"<3:{row}>{row}" for row in rows]
        figures[f"{size}ns"] = 1e9 / steps * seconds(partial(batched.call, rows), runs)
        if name == "autoform":
            break
        both = partial(pulled.call, (rows,), [rows] * 10)
        assert both()[1][0] == [row * 20 for row in rows]
        figures[f"{size}pullback_ns"] = 1e9 / steps * seconds(both, runs)
    return figures


def reinterpret(name: str, scale: float) -> Figures:
    """Counts the sines among 1,000 equations. The time is from the function to its first result."""
    jax = importlib.import_module("sennit" if name == "sennit" else "jax")
    home = name.removesuffix("+jit")
    api, handlers = (
        importlib.import_module(f"{home}.{part}") for part in ("interpreter", "handlers")
    )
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
        chain = lambda x: reduce(lambda y, _: numpy.sin(y) + x, range(500), x)  # noqa: E731
        counting = api.reinterpret(chain, api.Interpreter(api.Dispatcher({jax.lax.sin_p: count})))
        out, context = (counting if home == name else jax.jit(counting))(Count(), numpy.ones(4))
        assert context.sines == 500 and abs(float(out[0]) - 1.934563) < 1e-5

    return {"ms": 1e3 * seconds(first_result)}


def growth(name: str, scale: float) -> Figures:
    """How much longer ten times the size takes."""
    sn = importlib.import_module(name)
    from sennit.interpreter import Dispatcher, Interpreter, InterpreterContext, reinterpret

    def looped(step: Callable[[Any], Any], start: Any, size: int) -> Callable[[], None]:
        ir = sn.trace(lambda x: sn.length(sn.while_loop(lambda _: True, step, x, max_iters=size)))(
            start
        )
        return lambda: expect(ir.call(start), size + 1)

    def joined(size: int) -> Callable[[], None]:
        ir = sn.pullback(sn.trace(lambda x: reduce(lambda y, _: y + x, range(size), x))(""))
        return lambda: expect(ir.call(("a",), "n")[1], ("n" * (size + 1),))

    def transformed(transform: Callable[[Any], Any], size: int) -> Callable[[], None]:
        ir = brackets(sn, size)
        transform(ir).verify()
        return lambda: transform(ir)

    unchanged = partial(
        reinterpret, interpreter=Interpreter(Dispatcher()), context=InterpreterContext()
    )
    kinds = {
        t: partial(transformed, getattr(sn, t)) for t in ("batch", "pullback", "pushforward", "dce")
    }
    kinds |= {
        "reinterpret": partial(transformed, unchanged),
        "text": partial(looped, lambda text: text + ".", "."),
        "list": partial(looped, lambda items: sn.append(items, "."), ["."]),
        "feedback": partial(joined),
    }
    size = int(10_000 * scale)
    return {
        kind: seconds(make(10 * size), 3) / seconds(make(size), 9) for kind, make in kinds.items()
    }


def expect(given: object, wanted: object) -> None:
    assert given == wanted, given


def threads(name: str, scale: float) -> Figures:
    """How many times one thread's work two threads do in the same time."""
    sn, steps = importlib.import_module(name), int(3e6 * scale)
    ir = sn.trace(lambda n: sn.while_loop(lambda i: i < n, lambda i: i + 1, 0))(0)
    with ThreadPoolExecutor(2) as pool:
        one, two = (
            seconds(lambda: expect(list(pool.map(ir.call, work)), work))  # noqa: B023
            for work in ([steps], [steps, steps])
        )
    return {"speed_up": 2 * one / two}
