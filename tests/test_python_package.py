"""What must hold however the Python package is laid out: old pickles, and the user's line."""

import inspect
import pickle
import warnings

import pytest
import sennit as sn
import sennit.extend as sne
from sennit.interpreter import Dispatcher, Interpreter, InterpreterPolicy, reinterpret

# Version 0.1.0 made these pickles. Never make them anew.
OLD_ERROR = (
    b"csennit._errors\nexception\np0\n(I6\nVdivision by zero\np1\nNV<text>:1\np2\ntp3\nRp4\n."
)
OLD_ARRAY = b"csennit._arrays\nasarray\np0\n((lp1\nI1\naI2\naVint64\np2\ntp3\nRp4\n."
OLD_ZERO = (
    b"csennit._values\nZero\np0\n(ccopy_reg\n_reconstructor\np1\n(csennit._types\nStrAVal\np2\n"
    b"c__builtin__\nobject\np3\nNtp4\nRp5\ntp6\nRp7\n."
)
OLD_IMAGE = (
    b"csennit._values\nImage\np0\n(c_codecs\nencode\np1\n(VGIF89a\np2\nVlatin1\np3\ntp4\nRp5\n"
    b"Vimage/gif\np6\ntp7\nRp8\n."
)
OLD_ATTEMPT = (
    b"ccopy_reg\n_reconstructor\np0\n(csennit._control\nAttempt\np1\nc__builtin__\ntuple\np2\n"
    b"(I01\nV\np3\nI1\ntp4\ntp5\nRp6\n."
)
OLD_FUNCTION = b"csennit._text\nconcat\np0\n."
OLD_PROGRAM = (
    b"csennit._program\nloads\np0\n(Vsennit 1\\u000a\\u000aprogram(%x: text) {\\u000a"
    b"    return %x\\u000a}\np1\ntp2\nRp3\n."
)


def test_the_pickles_of_the_first_release_load():
    error = pickle.loads(OLD_ERROR)
    assert isinstance(error, ZeroDivisionError) and error.source == "<text>:1"
    assert pickle.loads(OLD_ARRAY).tolist() == [1, 2]
    assert pickle.loads(OLD_ZERO) == sne.zeroof("")
    assert pickle.loads(OLD_IMAGE) == sn.Image(b"GIF89a")
    assert type(pickle.loads(OLD_ATTEMPT)) is sn.Attempt
    assert pickle.loads(OLD_FUNCTION) is sn.concat
    assert pickle.loads(OLD_PROGRAM).call("a") == "a"


def test_a_division_by_zero_is_still_one_after_pickling():
    with pytest.raises(ZeroDivisionError) as caught:
        sn.trace(lambda x: 1 // x)(1).call(0)
    assert type(pickle.loads(pickle.dumps(caught.value))) is caught.type


class PassOn(sne.Interpreter):
    def __init__(self):
        self.parent = sne.active_interpreter.get()

    def interpret(self, prim, in_tree, /, **params):
        return self.parent.interpret(prim, in_tree, **params)


def test_an_equation_has_its_own_line_and_not_that_of_an_interpreter():
    lines = []

    def program(x):
        with sne.using_interpreter(PassOn()), sne.using_interpreter(PassOn()):
            lines.append(inspect.currentframe().f_lineno + 1)
            return x + "!"

    (eqn,) = sn.trace(program)("").ir_eqns
    assert eqn.source.endswith(f"test_python_package.py:{lines[0]}")


def test_a_warning_points_to_the_users_file():
    dispatcher = Dispatcher().register_custom_matching_rule(lambda *_: True)
    interpreter = Interpreter(dispatcher, InterpreterPolicy.WARN)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        reinterpret(sn.trace(lambda x: x + "!")(""), interpreter, context=None)
    assert [warning.filename for warning in caught] == [__file__]
