"""The fields of a template that only Python can follow, such as a property or an enum's name.

The engine holds an instance as its children, or as a plain number or text, and so sees none of its
other attributes. Each field that needs one is looked up here, and becomes one more named argument.
"""

from __future__ import annotations

import re
from string import Formatter
from typing import Any

from .._program.hooks import simplify
from .._state.trees import child_keys
from .._tracer import Tracer

_ARGUMENT = re.compile(r"[^.\[]*")
_STEP = re.compile(r"\.(?P<attribute>[^.\[]+)|\[(?P<key>[^\]]+)\]")


def _is_hidden_from_engine(value: Any, attribute: str) -> bool:
    keys = child_keys(value)
    if keys is not None:
        return attribute not in keys
    # The engine hands an opaque object back to Python, with the rest of the path.
    return simplify(value) is not value


def _follow(value: Any, path: str) -> tuple[Any, str] | None:
    """Goes along a path to its last hidden attribute. Returns that and the rest, or else None."""
    found = None
    while not isinstance(value, Tracer):
        step = _STEP.match(path)
        if step is None:
            break
        path = path[step.end() :]

        attribute = step["attribute"]
        if attribute is None:
            key = step["key"]
            value = value[int(key) if key.isdecimal() else key]
        elif type(value) is dict:
            value = value[attribute]
        else:
            is_hidden = _is_hidden_from_engine(value, attribute)
            value = getattr(value, attribute)
            if is_hidden:
                found = (value, path)
    return found


class _Rewriter:
    """Writes a template anew, with a name or a number in each field."""

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._args = args
        self.kwargs = dict(kwargs)
        self._automatic_count = 0
        self._has_numbered = False

    def rewrite(self, template: str) -> str:
        """Returns the new template, and adds the arguments that it needs to `kwargs`."""
        pieces = []
        for literal, field, spec, conversion in Formatter().parse(template):
            pieces.append(literal.replace("{", "{{").replace("}", "}}"))
            if field is None:
                continue
            pieces.append("{" + self._rewrite_field(field))
            if conversion:
                pieces.append("!" + conversion)
            if spec:
                pieces.append(":" + self.rewrite(spec))
            pieces.append("}")
        return "".join(pieces)

    def _rewrite_field(self, field: str) -> str:
        argument = _ARGUMENT.match(field)
        assert argument is not None
        name = self._explicit(argument[0])
        path = field[argument.end() :]

        value = self._args[int(name)] if name.isdecimal() else self.kwargs[name]
        found = _follow(value, path)
        if found is None:
            return name + path

        new_name = "attribute"
        while new_name in self.kwargs:
            new_name += "_"
        self.kwargs[new_name], rest = found
        return new_name + rest

    def _explicit(self, name: str) -> str:
        if name.isdecimal():
            self._has_numbered = True
        if not name:
            name = str(self._automatic_count)
            self._automatic_count += 1
        if self._has_numbered and self._automatic_count > 0:
            raise ValueError("the template mixes {} with numbered fields")
        return name


def with_hidden_attributes(
    template: str, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[str, dict[str, Any]]:
    """Returns a template and named arguments from which the engine makes the same text."""
    rewriter = _Rewriter(args, kwargs)
    try:
        rewritten = rewriter.rewrite(template)
    except (AttributeError, LookupError, TypeError, ValueError):
        return template, kwargs  # The engine reports the mistake, with the line that made it.
    if len(rewriter.kwargs) == len(kwargs):
        return template, kwargs
    return rewritten, rewriter.kwargs
