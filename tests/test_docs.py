"""The manual's examples run, each page's in one namespace, and its links lead somewhere."""

import re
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
            exec(compile("\n" * text.count("\n", 0, block.start(2)) + code, page, "exec"), names)
        elif language == "sennit":
            assert str(sn.loads(code)) == code.rstrip()
        for line in (
            re.findall(r"^sennit (.*?)(?: +#.*)?$", code, re.MULTILINE) if language == "sh" else ()
        ):
            done = command(*line.split())
            assert done.returncode == 0, done.stderr
    links = re.findall(r"\]\((?!http)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
