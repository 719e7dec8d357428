"""Writes the manual's two reference pages, from the package's docstrings and the public headers.

Run it after you change either: .venv/bin/python scripts/make_reference.py
With --check it writes nothing, and fails if a page is out of date.
"""

import argparse
import ast
import enum
import importlib
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import sennit

ROOT = Path(__file__).resolve().parent.parent
NOTICE = "<!-- scripts/make_reference.py writes this page. Edit {source}, and run it again. -->"

COMMENT = re.compile(r"/\*(.*?)\*/\n", re.DOTALL)
SECTION_TITLE = re.compile(r"---- (.*) ----")
HEADER_REMINDER = " Include <sennit.h>, not this file."

PYTHON_INTRODUCTION = """\
This page lists every public name of the Python package, module by module. The manual's other pages
explain how they work together, and the [glossary](glossary.md) defines the terms."""


# ---- The C reference ----


def comment_text(comment: str) -> str:
    """Returns the inside of a C comment without the star that starts each line."""
    return re.sub(r"\n \* ?", "\n", comment).strip()


def as_markdown(prose: str) -> str:
    """Keeps indented paragraphs as they are, and sets the C names and pages in the others."""
    paragraphs = []
    for paragraph in prose.split("\n\n"):
        if not paragraph.startswith("    "):
            paragraph = re.sub(r"(?<!`)\b(?:sn|SN)_\w+", r"`\g<0>`", paragraph)
            paragraph = re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", paragraph)
        paragraphs.append(paragraph)
    return "\n\n".join(paragraphs)


def header_items(header: str) -> list[str]:
    """Splits a header at each blank line that is not inside a declaration."""
    return re.split(r"\n\n(?=\S)", header.strip() + "\n\n")


def c_item(item: str) -> Iterator[str]:
    """Yields the paragraphs for a section's title, or for a comment and what it describes."""
    comment = COMMENT.match(item + "\n")
    if comment is None:
        sys.exit(f"This declaration has no comment:\n{item}")
    prose = comment_text(comment.group(1))

    title = SECTION_TITLE.match(prose)
    if title is not None:
        yield f"### {title.group(1)}"
        yield as_markdown(prose[title.end() :].strip())
        return

    yield f"```c\n{item[comment.end() :].strip()}\n```"
    yield as_markdown(prose)


def c_header(path: Path) -> Iterator[str]:
    opening, *items = header_items(path.read_text(encoding="utf-8"))
    opening = comment_text(opening.removeprefix("/*").removesuffix("*/"))
    title, _, introduction = opening.partition(HEADER_REMINDER)
    yield f"## {title.removesuffix('.')}"
    yield as_markdown(introduction.strip())
    for item in items:
        yield from c_item(item)


def c_reference() -> Iterator[str]:
    main_header = (ROOT / "include/sennit.h").read_text(encoding="utf-8")
    conventions = main_header[len("/*") : main_header.index("*/")]
    yield "# C reference"
    yield NOTICE.format(source="the headers in include/")
    yield as_markdown(comment_text(conventions))
    for name in re.findall(r'#include "(.*)"', main_header):
        yield from c_header(ROOT / "include" / name)


# ---- The Python reference ----


class AsWritten(str):
    """A default value that a signature shows as this very text."""

    def __repr__(self) -> str:
        return str(self)


def short_default(value: Any) -> Any:
    """Returns what to show for a default, so that no object's address gets into the page."""
    if isinstance(value, enum.Enum):
        return AsWritten(f"{type(value).__name__}.{value.name}")
    if value is inspect.Parameter.empty:
        return value
    try:
        ast.literal_eval(repr(value))
    except (ValueError, SyntaxError):
        return AsWritten("...")
    return value


def signature_of(function: Any, is_method: bool) -> str:
    """Returns the parameters without their annotations, many of which name private types."""
    signature = inspect.signature(function)
    given = list(signature.parameters.values())
    if is_method and given and given[0].name in ("self", "cls"):
        del given[0]
    parameters = [
        parameter.replace(annotation=parameter.empty, default=short_default(parameter.default))
        for parameter in given
    ]
    return str(signature.replace(parameters=parameters, return_annotation=signature.empty))


def is_ours(value: Any) -> bool:
    return str(getattr(value, "__module__", "")).startswith("sennit")


def usage_of(name: str, value: Any) -> str:
    if inspect.isfunction(value):
        keyword = "async " if inspect.iscoroutinefunction(value) else ""
        return keyword + name + signature_of(value, is_method="." in name)
    if not inspect.isclass(value) or issubclass(value, enum.Enum):
        return name
    constructor = value.__init__
    if is_ours(constructor) and inspect.isfunction(constructor):
        return name + signature_of(constructor, is_method=True)
    return name


def documented_members(cls: type) -> Iterator[tuple[str, Any]]:
    """Yields the public methods and properties that sennit gives a class, by name."""
    names = {name for base in cls.__mro__ if is_ours(base) for name in vars(base)}
    for name in sorted(names):
        member = inspect.getattr_static(cls, name)
        member = getattr(member, "__func__", member)
        is_described = inspect.isfunction(member) or isinstance(member, property)
        if is_described and not name.startswith("_") and inspect.getdoc(getattr(cls, name)):
            yield name, member


def python_entry(name: str, value: Any) -> Iterator[str]:
    description = inspect.getdoc(value)
    if not description:
        sys.exit(f"{name} has no docstring.")
    yield f"### `{usage_of(name, value)}`"
    yield description
    if not inspect.isclass(value):
        return
    for member_name, member in documented_members(value):
        yield f"#### `{usage_of(f'{name}.{member_name}', member)}`"
        yield inspect.getdoc(getattr(value, member_name)) or ""


def name_list(introduction: str, names: list[str]) -> str:
    if not names:
        return ""
    return textwrap.fill(f"{introduction} {', '.join(names)}.", width=100, break_on_hyphens=False)


def python_module(module: ModuleType, first_names: dict[int, str]) -> Iterator[str]:
    """Yields a module's section. `first_names` has the name under which each object was listed."""
    yield f"## `{module.__name__}`"
    yield inspect.getdoc(module) or ""

    aliases = []
    others = []
    entries: list[str] = []
    for name in sorted(module.__all__, key=lambda name: (name.lower(), name)):
        value = getattr(module, name)
        if inspect.ismodule(value):
            continue
        if not is_ours(value) or not (inspect.isfunction(value) or inspect.isclass(value)):
            others.append(f"`{name}`")
        elif id(value) in first_names:
            aliases.append(f"`{name}` is `{first_names[id(value)]}`")
        else:
            first_names[id(value)] = f"{module.__name__}.{name}"
            entries += python_entry(name, value)

    yield name_list("It has these constants, registries and types:", others)
    yield name_list("Some names stand for others:", aliases)
    yield from entries


def public_modules() -> list[ModuleType]:
    members = [getattr(sennit, name) for name in sorted(sennit.__all__)]
    submodules = [member for member in members if inspect.ismodule(member)]
    extras = [importlib.import_module(f"sennit.{name}") for name in ("otel", "ray")]
    return [sennit, *submodules, *extras]


def python_reference() -> Iterator[str]:
    yield "# Python reference"
    yield NOTICE.format(source="the docstrings in python/sennit")
    yield PYTHON_INTRODUCTION
    first_names: dict[int, str] = {}
    for module in public_modules():
        yield from python_module(module, first_names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    only_check = parser.parse_args().check

    pages = {"reference-c.md": c_reference(), "reference-python.md": python_reference()}
    for name, paragraphs in pages.items():
        page = ROOT / "docs" / name
        text = "\n\n".join(paragraph for paragraph in paragraphs if paragraph) + "\n"
        if not only_check:
            page.write_text(text, encoding="utf-8")
        elif page.read_text(encoding="utf-8") != text:
            sys.exit(f"docs/{name} is out of date. Run scripts/make_reference.py.")


if __name__ == "__main__":
    main()
