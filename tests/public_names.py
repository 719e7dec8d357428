"""Prints what sennit offers, a line for each name. To record an addition:

.venv/bin/python tests/public_names.py > tests/fixtures/public_names.txt
"""

import enum
import importlib
import inspect
import re
import subprocess

import sennit as sn
from support import ROOT, command

MODULES = ["sennit", "sennit.ray"]
MODULES += [f"sennit.{name}" for name in sn.__all__ if inspect.ismodule(getattr(sn, name))]


def c_declarations():
    text = subprocess.check_output(["cc", "-E", "-P", ROOT / "include/sennit.h"], text=True)
    text = " ".join(text.split("visibility push(default)")[1].split("#pragma")[0].split())
    declarations = re.findall(r"(?:[^;{]|\{(?:[^{}]|\{[^{}]*\})*\})+;", text)
    return [f"C {declaration.strip()}" for declaration in declarations]


def signature(function):
    """Without annotations, which callers do not rely on."""
    try:
        found = inspect.signature(function)
    except (TypeError, ValueError):
        return ""
    bare = [p.replace(annotation=p.empty) for p in found.parameters.values()]
    text = str(found.replace(parameters=bare, return_annotation=found.empty))
    return re.sub(r" at 0x\w+", "", text)


def members(cls):
    own = [base for base in cls.__mro__ if base.__module__.startswith("sennit")]
    names = {name for base in own for name in [*vars(base), *vars(base).get("__annotations__", ())]}
    return {
        name: inspect.getattr_static(cls, name, None) for name in sorted(names) if name[0] != "_"
    }


def python_objects():
    """Each public name, and what it stands for."""
    seen = set()
    for module in map(importlib.import_module, MODULES):
        for name in sorted(module.__all__):
            yield f"{module.__name__}.{name}", (value := getattr(module, name))
            if inspect.isclass(value) and value not in seen:
                seen.add(value)
                yield from ((f"{module.__name__}.{name}.{m}", x) for m, x in members(value).items())


def python_names():
    def has_signature(value):
        if inspect.isclass(value):
            own = inspect.isfunction(value.__init__) and value.__module__.startswith("sennit")
            return own and not issubclass(value, enum.Enum)
        return inspect.isfunction(value)

    return [
        f"Python {name}{signature(x) if has_signature(x) else ''}" for name, x in python_objects()
    ]


def flags():
    lines = []
    for name, operands in re.findall(r"^  sennit (\w+) (.*)", command("--help").stdout, re.M):
        found = re.findall(
            r"^  ((?:-o, )?--\S+(?: [A-Z[]\S*)?)", command(name, "--help").stdout, re.M
        )
        lines += [f"sennit {name} {usage}" for usage in (operands, *found)]
    return lines


def everything():
    return [*c_declarations(), *python_names(), *flags()]


if __name__ == "__main__":
    print(*everything(), sep="\n")
