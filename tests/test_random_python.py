"""A random function gives the same results, and sends the same requests, plainly and converted."""

import os
import re
from pathlib import Path

import pytest
import sennit as sn
from random_python import GLOBALS, ROWS, random_aliasing_source, random_source, reply
from support import Client

FIRST_SEED = int(os.environ.get("SENNIT_FIRST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("SENNIT_SEEDS", "50")))


def observed(function, *args, **kwargs):
    """Returns a call's result, or the name of its exception's class, and the messages it sent."""
    client = Client(reply)
    with sn.lm_client(client):
        try:
            result = function(*args, **kwargs)
        except Exception as error:
            result = error
    return result, sorted(str(request["messages"]) for request in client.requests)


def assert_same(result, expected):
    if isinstance(expected, Exception):
        assert isinstance(result, type(expected)), (result, expected)
    else:
        assert repr(result) == repr(expected)


def imported(source, name="random_module"):
    path = Path(f"{name}.py").resolve()
    path.write_text(source)
    module = {"__name__": name, **GLOBALS}
    exec(compile(source, path, "exec"), module)
    return module


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_function_does_what_it_does_plainly(seed):
    module = imported(random_source(seed))
    plain = [observed(module["main"], *row) for row in ROWS]
    try:
        program = sn.trace(sn.program(module["main"]))("", 0, sn.List(str))
    except Exception as error:
        # Tracing may refuse two names for one list, and a function that can never return.
        always_raises = all(isinstance(expected, Exception) for expected, _ in plain)
        is_own_error = not isinstance(error, sn.Error) or "on every path" in str(error)
        if "second name" in str(error) or (always_raises and is_own_error):
            return
        raise

    program.save("random.sennit")
    loaded = sn.load("random.sennit")
    for row, (expected, requests) in zip(ROWS, plain, strict=True):
        for each in (program, loaded):
            result, sent = observed(each.call, *row)
            assert_same(result, expected)
            # A row that fails may have made calls that did not need what failed.
            assert sent == requests or isinstance(expected, Exception)

    good = [i for i, (expected, _) in enumerate(plain) if not isinstance(expected, Exception)]
    if good:
        columns = map(list, zip(*(ROWS[i] for i in good), strict=True))
        results, sent = observed(sn.batch(loaded).call, *columns)
        assert not isinstance(results, Exception), results
        summaries, *_ = results
        assert summaries == [plain[i][0][0] for i in good]
        # A call that depends on no row is made once for all of them.
        assert set(sent) == {request for i in good for request in plain[i][1]}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_change_shows_through_each_name_of_an_object_or_is_refused(seed):
    for variant in range(3):
        source = random_aliasing_source(3 * seed + variant)
        main = imported(source, f"aliasing_{variant}")["main"]
        try:
            program = sn.trace(sn.program(main))("", 0, sn.List(str))
        except TypeError as error:
            if not re.search("second name|cannot be used after|a new function", str(error)):
                raise
            continue
        assert [program.call(*row) for row in ROWS] == [main(*row) for row in ROWS], source
