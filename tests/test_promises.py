"""What a release offered keeps working, and what it stored keeps opening.

The files in fixtures were written by the release of their format's version. Never make them anew.
"""

import inspect
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import public_names
import pytest
import sennit as sn
from support import ROOT, command

FIXTURES = ROOT / "tests/fixtures"
SERVER = "http://127.0.0.1:8361/v1"  # part of each reply's digest; nothing is sent there


def test_the_public_names_are_those_on_record():
    recorded = (FIXTURES / "public_names.txt").read_text().splitlines()
    now = public_names.everything()
    assert [line for line in recorded if line not in now] == [], "these were promised"
    assert [line for line in now if line not in recorded] == [], public_names.__doc__


def test_all_that_is_public_has_a_docstring():
    def lacks_one(value):
        documentable = inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value)
        return (documentable or isinstance(value, property)) and not inspect.getdoc(value)

    assert [name for name, value in public_names.python_objects() if lacks_one(value)] == []


def test_each_primitive_of_the_format_is_still_built_in():
    table = (ROOT / "docs/program-format.md").read_text().partition("| family |")[2]
    for name in re.findall(r"`(\w+)`", table):
        with pytest.raises(ValueError) as refusal:
            sn.loads(f"sennit 1 program() {{ %x: bytes = {name}(none, none, none, none, 1) }}")
        assert "no primitive" not in str(refusal.value)
    with pytest.raises(ValueError, match="no primitive"):
        sn.loads("sennit 1 program() { %x: bytes = unheard_of(1) return %x }")


@pytest.mark.parametrize("name", ["version_1.sennit", "version_1_pullback.sennit"])
def test_a_program_of_version_1_opens_whole(name):
    assert str(sn.load(FIXTURES / name)) == (FIXTURES / name).read_text().rstrip()


def test_a_journal_of_version_1_replays_and_reports():
    shutil.copy(FIXTURES / "version_1.journal", "old.journal")
    rows = [{"order": "2 ropes, 1 fid"}, {"order": "refuse this"}]
    settings = {"journal": "old.journal", "offline": True, "base_url": SERVER, "progress": False}
    assert sn.run(FIXTURES / "version_1.sennit", rows, **settings) == [
        rows[0] | {"reply": "Ropes and fid: 3 pieces.", "pieces": 3, "error": None},
        rows[1] | {"reply": "Sorry.", "pieces": 0, "error": None},
    ]
    page = sn.report("old.journal").html
    assert "Ropes and fid" in page and '"verdict":"scored"' in page


def test_a_file_of_a_newer_version_is_refused_and_untouched():
    text = (FIXTURES / "version_1.sennit").read_text()
    Path("new.sennit").write_text(text.replace("sennit 1", "sennit 2", 1))
    shutil.copy(FIXTURES / "version_1.journal", "new.journal")
    with closing(sqlite3.connect("new.journal")) as journal:
        journal.execute("PRAGMA user_version = 2")
    Path("rows.csv").write_text("order\nx\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    run = ["run", FIXTURES / "version_1.sennit", "rows.csv", "-o", "out.csv"]
    for words in (
        ["show", "new.sennit"],
        ["report", "new.journal"],
        [*run, "--journal=new.journal"],
    ):
        done = command(*words)
        assert done.returncode == 2 and re.search("version 2.*upgrade sennit", done.stderr)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
