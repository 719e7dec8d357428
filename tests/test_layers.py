"""Each folder includes only from those before it: docs/architecture.md."""

import re

from support import ROOT

MAY_USE = {
    "src/value": "value",
    "src/ir": "value ir",
    "src/transform": "value ir transform",
    "src/prim": "value ir transform prim",
    "src/exec": "value ir exec",
    "src/io": "value ir prim exec io",
    "src/job": "value ir transform prim exec io job",
    "cli": "",
    "python/native": "",
}
WITHOUT_IO = ("src/value", "src/transform", "src/exec")


def includes(folder):
    files = sorted((ROOT / folder).glob("*.[ch]"))
    assert files
    return [
        (file.name, name)
        for file in files
        for name in re.findall(r'#\s*include\s*["<](.+)[">]', file.read_text())
    ]


def test_every_folder_has_a_place():
    assert {f"src/{folder.name}" for folder in (ROOT / "src").iterdir()} <= MAY_USE.keys()


def test_no_folder_includes_from_a_layer_that_it_may_not_use():
    layers = {"..", *MAY_USE["src/job"].split()}
    wrong = [
        f"{folder}/{file} includes {name}"
        for folder, allowed in MAY_USE.items()
        for file, name in includes(folder)
        if "/" in name and name.split("/")[0] in layers - set(allowed.split())
    ]
    assert wrong == []


def test_the_pure_layers_have_no_io_or_clock():
    forbidden = re.compile(r"uv\.h|curl/|sqlite3\.h|time\.h|unistd\.h|sys/|poll\.h")
    assert [
        pair for folder in WITHOUT_IO for pair in includes(folder) if forbidden.match(pair[1])
    ] == []
