"""Each folder uses only the layers that docs/architecture.md allows it, in C and in Python."""

import ast
import graphlib
import re

import pytest
from support import ROOT

FOUNDATION = {"base", "value"}
PRIMITIVES = {
    "prim",
    "prim/array",
    "prim/classifier",
    "prim/list",
    "prim/marker",
    "prim/model",
    "prim/retrieval",
    "prim/text",
}
TRANSFORMS = {"transform", "transform/model", "transform/pullback", "transform/reinterpret"}
FOR_PRIMITIVES = {*FOUNDATION, "model", "ir", "derive", "prim"}
FOR_TRANSFORMS = {*FOUNDATION, "ir", "derive", "transform"}
BELOW_JOB = {
    *(*FOUNDATION, "model", "ir", "ir/text", "derive", *PRIMITIVES, *TRANSFORMS),
    *("exec", "os", "provider", "journal", "runtime", "dataset"),
}

# What each folder of src may use besides itself. A nested folder is a layer of its own.
MAY_USE = {
    "base": set(),
    "value": {"base"},
    "model": FOUNDATION,
    "ir": FOUNDATION,
    "ir/text": {*FOUNDATION, "ir"},
    "derive": {*FOUNDATION, "ir"},
    "prim": {*FOR_PRIMITIVES, *PRIMITIVES},
    "prim/array": FOR_PRIMITIVES,
    "prim/list": {*FOR_PRIMITIVES, "prim/array", "prim/text"},
    "prim/marker": {*FOR_PRIMITIVES, "prim/array"},
    "prim/model": FOR_PRIMITIVES,
    "prim/retrieval": FOR_PRIMITIVES,
    "prim/classifier": FOR_PRIMITIVES,
    "prim/text": FOR_PRIMITIVES,
    "prim/text/format": {*FOR_PRIMITIVES, "prim/text"},
    "transform": FOR_TRANSFORMS,
    "transform/model": {*FOR_TRANSFORMS, "model", "prim", "prim/model", "prim/retrieval"},
    "transform/pullback": FOR_TRANSFORMS,
    "transform/reinterpret": FOR_TRANSFORMS,
    "exec": {*FOUNDATION, "ir"},
    "os": FOUNDATION,
    "provider": {*FOUNDATION, "model"},
    "journal": {*FOUNDATION, "model", "os"},
    "runtime": {*FOUNDATION, "model", "ir", "exec", "os", "provider", "journal"},
    "dataset": {*FOUNDATION, "os"},
    "report": {*FOUNDATION, "model", "os", "journal"},
    "job": BELOW_JOB,
    "eval": {*BELOW_JOB, "job"},
    "optimize": {*BELOW_JOB, "job", "eval"},
    "optimize/blame": {*BELOW_JOB, "job", "eval", "optimize"},
    "optimize/moves": {*BELOW_JOB, "job", "eval", "optimize", "optimize/blame"},
    "cheapen": {*BELOW_JOB, "job", "eval", "optimize", "optimize/moves"},
    "audit": {*BELOW_JOB, "job", "eval", "optimize", "cheapen"},
}
WITH_IO = {
    *("os", "journal", "runtime", "dataset", "report"),
    *("job", "eval", "optimize", "cheapen", "audit"),
}
DOORS = ["cli", "python/native"]

# Each may import only from itself and those before it. All other modules are the API, the last.
PYTHON_LAYERS = [
    *("_core", "_state", "_primitive", "_tracer", "_driver", "_program", "_ops"),
    *("_interpreting", "_jax"),
]


def folder_of(file):
    folder = file.parent.relative_to(ROOT / "src").as_posix()
    # Batches are a way for a call through the runtime, and not a layer of their own.
    return "runtime" if folder == "runtime/batch" else folder


def c_files(folder):
    files = sorted((ROOT / folder).rglob("*.[ch]"))
    assert files
    return files


def includes(file):
    return re.findall(r'#\s*include\s*["<](.+)[">]', file.read_text())


def code_of(file):
    """The file without its comments and strings."""
    return re.sub(r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"', "", file.read_text(), flags=re.DOTALL)


def test_every_folder_has_a_place():
    assert {folder_of(file) for file in c_files("src")} == MAY_USE.keys()


def test_no_folder_includes_from_a_layer_that_it_may_not_use():
    wrong = []
    for file in c_files("src"):
        folder = folder_of(file)
        for name in includes(file):
            header = ROOT / "src" / name
            if ".." in name or (header.exists() and folder_of(header) not in allowed_in(folder)):
                wrong.append(f"{folder}/{file.name} includes {name}")
    assert wrong == []


def test_no_folder_reaches_a_higher_layer_through_the_public_header():
    home = {}
    for file in c_files("src"):
        definitions = re.findall(r"^\w[\w *]*\b(sn_\w+)\([^;{]*\{", code_of(file), re.MULTILINE)
        home |= dict.fromkeys(definitions, folder_of(file))
    assert home["sn_batch"] == "transform"

    wrong = [
        f"{folder_of(file)}/{file.name} calls {name} of {home[name]}"
        for file in c_files("src")
        for name in sorted(set(re.findall(r"\bsn_\w+", code_of(file))) & home.keys())
        if home[name] not in allowed_in(folder_of(file))
    ]
    assert wrong == []


def allowed_in(folder):
    return {folder, *MAY_USE[folder]}


@pytest.mark.parametrize("door", DOORS)
def test_a_door_includes_nothing_of_the_engine_but_the_public_header(door):
    wrong = [
        f"{file.name} includes {name}"
        for file in c_files(door)
        for name in includes(file)
        if ".." in name or (ROOT / "src" / name).exists()
    ]
    assert wrong == []


def test_the_pure_layers_have_no_io_or_clock():
    # sys/auxv.h only tells which instructions the processor has.
    forbidden = re.compile(
        r"uv\.h|curl/|sqlite3\.h|time\.h|unistd\.h|fcntl\.h|sys/(?!auxv)|poll\.h"
    )
    wrong = [
        f"{folder_of(file)}/{file.name} includes {name}"
        for file in c_files("src")
        if folder_of(file).split("/")[0] not in WITH_IO
        for name in includes(file)
        if forbidden.match(name)
    ]
    assert wrong == []


def test_only_the_journal_speaks_sql():
    assert {folder_of(file) for file in c_files("src") if "sqlite3.h" in includes(file)} == {
        "journal"
    }


def python_modules():
    """From each module's dotted name to its file."""
    modules = {}
    for file in sorted((ROOT / "python/sennit").rglob("*.py*")):
        if file.suffix in (".py", ".pyi"):
            name = ".".join(file.relative_to(ROOT / "python").with_suffix("").parts)
            modules[name.removesuffix(".__init__")] = file
    return modules


def own_imports(name, modules):
    """The package's modules that one imports anywhere: in a function, or for type checking too."""
    file = modules[name]
    package = name.split(".") if file.stem == "__init__" else name.split(".")[:-1]
    found = set()
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        if isinstance(node, ast.ImportFrom):
            start = package[: len(package) - node.level + 1] if node.level else []
            source = ".".join([*start, *filter(None, [node.module])])
            for alias in node.names:
                submodule = f"{source}.{alias.name}"
                found.add(submodule if submodule in modules else source)
    return (found & modules.keys()) - {name}


def python_layer(name):
    top = name.removeprefix("sennit.").split(".")[0]
    return PYTHON_LAYERS.index(top) if top in PYTHON_LAYERS else len(PYTHON_LAYERS)


def test_no_python_module_imports_from_a_later_layer():
    modules = python_modules()
    assert {f"sennit.{layer}" for layer in PYTHON_LAYERS} <= modules.keys()
    wrong = [
        f"{name} imports {imported}"
        for name in modules
        for imported in sorted(own_imports(name, modules))
        if python_layer(imported) > python_layer(name)
    ]
    assert wrong == []


def test_the_python_package_has_no_import_cycle():
    modules = python_modules()
    imports = {name: own_imports(name, modules) for name in modules}
    assert "sennit._core" in set().union(*imports.values())
    order = list(graphlib.TopologicalSorter(imports).static_order())
    assert len(order) == len(modules)


def test_only_one_package_imports_jax_and_none_of_its_private_modules():
    imports = {
        name: re.findall(r"^\s*(?:import|from) (jax\S*)", file.read_text(), re.MULTILINE)
        for name, file in python_modules().items()
    }
    assert {name.split(".")[1] for name in imports if imports[name]} == {"_jax"}
    assert [module for name in imports for module in imports[name] if "._" in module] == []
