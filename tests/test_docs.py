"""The manual's examples run, each page's in one namespace, and its links lead somewhere."""

import linecache
import re
import subprocess
import sys
from pathlib import Path

import pytest
import sennit as sn
from support import ROOT, command

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_the_links_hold(server, page):
    for name in ("tickets.csv", "held_out.csv"):
        Path(name).write_bytes((ROOT / "examples" / name).read_bytes())
    text, names = page.read_text(), {"__name__": "__main__"}
    for block in re.finditer(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        language, code = block.groups()
        if language == "python":
            # `sennit.program` finds the source of a block as it does that of a notebook's cell.
            cell = f"<{page.name} {block.start()}>"
            source = "\n" * text.count("\n", 0, block.start(2)) + code
            linecache.cache[cell] = (len(source), None, source.splitlines(keepends=True), cell)
            exec(compile(source, cell, "exec"), names)
        elif language == "sennit":
            assert str(sn.loads(code)) == code.rstrip()
        for line in (
            re.findall(r"^sennit (.*?)(?: +#.*)?$", code, re.MULTILINE) if language == "sh" else ()
        ):
            done = command(*line.split())
            assert done.returncode == 0, done.stderr
    links = re.findall(r"\]\((?!http)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_is_up_to_date():
    script = ROOT / "scripts/make_reference.py"
    done = subprocess.run([sys.executable, script, "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_each_source_file_that_the_architecture_names_exists():
    text = (ROOT / "docs/architecture.md").read_text()
    names = re.findall(r"`([\w/]+/\w+\.[ch])`", text)
    missing = [name for name in names if not (ROOT / name).exists()]
    assert names and [name for name in missing if not (ROOT / "src" / name).exists()] == []
