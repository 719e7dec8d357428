"""The manual's examples run, each page's in one namespace, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import sennit as sn
from support import ROOT, command, run_cell

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(server, page):
    for rows in (ROOT / "examples").glob("*.csv"):
        Path(rows.name).write_bytes(rows.read_bytes())
    text, names = page.read_text(), {"__name__": "__main__"}
    for block in re.finditer(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        language, code = block.groups()
        if language == "python":
            source = "\n" * text.count("\n", 0, block.start(2)) + code
            run_cell(source, f"<{page.name} {block.start()}>", names)
        elif language == "sennit":
            assert str(sn.loads(code)) == code.rstrip()
        for line in (
            re.findall(r"^sennit (.*?)(?: +#.*)?$", code, re.MULTILINE) if language == "sh" else ()
        ):
            done = command(*line.split())
            assert done.returncode == 0, done.stderr


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file_and_its_heading(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert [page.name for page in others if f"(docs/{page.name})" not in readme.read_text()] == []


def test_the_reference_is_up_to_date():
    script = ROOT / "scripts/make_reference.py"
    done = subprocess.run([sys.executable, script, "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_each_source_file_that_the_architecture_names_exists():
    text = (ROOT / "docs/architecture.md").read_text()
    names = re.findall(r"`([\w/]+/\w+\.[ch])`", text)
    missing = [name for name in names if not (ROOT / name).exists()]
    assert names and [name for name in missing if not (ROOT / "src" / name).exists()] == []
