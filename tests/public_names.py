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

MODULES = ["sennit", "sennit.otel", "sennit.ray"]
MODULES += [f"sennit.{name}" for name in sn.__all__ if inspect.ismodule(getattr(sn, name))]

# A declaration runs to a semicolon outside braces, which nest at most two deep.
C_DECLARATION = re.compile(r"(?:[^;{]|\{(?:[^{}]|\{[^{}]*\})*\})+;")
# A line of `sennit --help` gives a subcommand's name and its operands.
SUBCOMMAND_LINE = re.compile(r"^  sennit (\w+) (.*)", re.MULTILINE)
# A line of a subcommand's help starts with a flag, and the name of its value if it takes one.
FLAG_LINE = re.compile(r"^  ((?:-o, )?--\S+(?: [A-Z[]\S*)?)", re.MULTILINE)


def c_declarations():
    """A line for each declaration that the C header exports."""
    header = subprocess.check_output(["cc", "-E", "-P", ROOT / "include/sennit.h"], text=True)
    after_push = header.split("visibility push(default)")[1]
    exported, _, _ = after_push.partition("#pragma")
    one_line = " ".join(exported.split())
    return [f"C {declaration.strip()}" for declaration in C_DECLARATION.findall(one_line)]


def signature(function):
    """A function's signature without annotations, which callers do not rely on."""
    try:
        annotated = inspect.signature(function)
    except (TypeError, ValueError):
        return ""
    empty = inspect.Signature.empty
    parameters = [each.replace(annotation=empty) for each in annotated.parameters.values()]
    bare = annotated.replace(parameters=parameters, return_annotation=empty)
    # A default value may print with its address, which differs from run to run.
    return re.sub(r" at 0x\w+", "", str(bare))


def members(cls):
    """The public attributes and fields that sennit's own classes give a class, by name."""
    names = set()
    for base in cls.__mro__:
        if base.__module__.startswith("sennit"):
            names.update(vars(base))
            names.update(vars(base).get("__annotations__", ()))
    public = [name for name in sorted(names) if not name.startswith("_")]
    return {name: inspect.getattr_static(cls, name, None) for name in public}


def python_objects():
    """Each public name, and what it stands for. A class's members come under its first name."""
    seen_classes = set()
    for module in map(importlib.import_module, MODULES):
        for name in sorted(module.__all__):
            full_name = f"{module.__name__}.{name}"
            value = getattr(module, name)
            yield full_name, value
            if inspect.isclass(value) and value not in seen_classes:
                seen_classes.add(value)
                for member_name, member in members(value).items():
                    yield f"{full_name}.{member_name}", member


def has_signature(value):
    """Whether it is a function, or a class of sennit's with a constructor written in Python."""
    if not inspect.isclass(value):
        return inspect.isfunction(value)
    if issubclass(value, enum.Enum):
        return False
    return inspect.isfunction(value.__init__) and value.__module__.startswith("sennit")


def python_names():
    """A line for each public Python name, with its signature if it has one."""
    lines = []
    for name, value in python_objects():
        parameters = signature(value) if has_signature(value) else ""
        lines.append(f"Python {name}{parameters}")
    return lines


def flags():
    """A line for each subcommand's operands, and for each of its flags."""
    lines = []
    overview = command("--help").stdout
    for name, operands in SUBCOMMAND_LINE.findall(overview):
        lines.append(f"sennit {name} {operands}")
        help_text = command(name, "--help").stdout
        for flag in FLAG_LINE.findall(help_text):
            lines.append(f"sennit {name} {flag}")
    return lines


def everything():
    return [*c_declarations(), *python_names(), *flags()]


if __name__ == "__main__":
    print(*everything(), sep="\n")
