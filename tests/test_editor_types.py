"""What a user's type checker, editor and `help` know of the package."""

import inspect
import subprocess
import sys
from pathlib import Path

import pytest
import sennit as sn
from sennit._ops.model_settings import DetailedSettings
from sennit._signatures import RuntimeSettings
from support import ROOT

# Other libraries are slow to read, and no public signature has one of their types.
MYPY_SETTINGS = f"""
[mypy]
strict = true
mypy_path = {ROOT / "python"}
follow_imports = silent
no_site_packages = true
cache_dir = /dev/null
"""


def keywords_of(function):
    parameters = inspect.signature(function).parameters.values()
    assert all(each.kind != each.VAR_KEYWORD for each in parameters)
    return {each.name for each in parameters if each.kind == each.KEYWORD_ONLY}


def test_mypy_knows_the_types_of_a_users_code():
    Path("mypy.ini").write_text(MYPY_SETTINGS)
    words = [sys.executable, "-m", "mypy", ROOT / "tests/fixtures/typed_user.py"]
    checked = subprocess.run(words, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr
    assert Path(sn.__file__).with_name("py.typed").exists()


@pytest.mark.parametrize("function", [sn.run, sn.evaluate, sn.optimize])
def test_a_job_names_each_keyword_of_a_runtime(function):
    assert keywords_of(function) > keywords_of(sn.Runtime) == RuntimeSettings.__annotations__.keys()


def test_each_call_of_a_model_names_the_same_keywords():
    typed = {"model", "schema", "tools", "instructions", *DetailedSettings.__annotations__}
    assert keywords_of(sn.agent) > keywords_of(sn.lm_call) == typed
    assert keywords_of(sn.lm_schema_call) == typed


def test_tracing_a_model_call_does_not_load_typing():
    script = """if True:
        import sys
        sys.modules.pop("typing", None)
        import sennit as sn
        sn.trace(lambda text: sn.lm_call(text, model="openai/any"))("")
        assert "typing" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", script], check=True)
