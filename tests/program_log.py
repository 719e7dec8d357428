"""A pytest plugin that writes down each program that a transform gives during the tests.

scripts/compare_compilers.py runs the tests with it on two builds, and compares the two logs.
"""

import functools
import json
import re
from pathlib import Path

import pytest
import sennit as sn

TRANSFORMS = ("batch", "dce", "pullback", "pushforward", "sched", "vjp", "weighted")

programs_by_test = {}
running = []


def pytest_addoption(parser):
    parser.addoption("--program-log", required=True, help="the JSON file to write")


def log(program):
    # An object's address may be part of how a host value prints.
    text = re.sub(r"0x[0-9a-f]{6,}", "ADDRESS", str(program))
    programs_by_test.setdefault(running[-1] if running else "collection", []).append(text)


def logging_transform(transform):
    @functools.wraps(transform)
    def logged(*args, **kwargs):
        result = transform(*args, **kwargs)
        for program in result if isinstance(result, tuple) else [result]:
            if isinstance(program, sn.IR):
                log(program)
        return result

    # sennit takes the first frame outside its own files for the user's, so this must seem its own.
    logged.__code__ = logged.__code__.replace(co_filename=sn.__file__)
    return logged


def pytest_sessionstart(session):
    for name in TRANSFORMS:
        setattr(sn, name, logging_transform(getattr(sn, name)))
    sn.interpreter.reinterpret = logging_transform(sn.interpreter.reinterpret)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    running.append(item.nodeid)
    return (yield)


def pytest_sessionfinish(session):
    Path(session.config.getoption("--program-log")).write_text(json.dumps(programs_by_test))
