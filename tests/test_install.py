"""The C library, as `cmake --install` gives it. `make test` names the build in SENNIT_BUILD."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from shells import Shell
from support import ROOT

EXAMPLE = ROOT / "examples/c/primitive.c"


def run(*command, **environment):
    return subprocess.check_output(command, text=True, env=os.environ | environment)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if "SENNIT_BUILD" not in os.environ:
        pytest.skip("SENNIT_BUILD names no build folder")
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", os.environ["SENNIT_BUILD"], "--prefix", folder)
    return folder


def test_both_libraries_export_what_the_header_declares_and_nothing_else(prefix):
    header = run("cc", "-E", "-P", prefix / "include/sennit.h")
    without_types = re.sub(r"typedef [^;{]*;", "", header)
    declared = set(re.findall(r"\b(sn_\w+)\((?!\*)", without_types))
    for flag, name in [("--dynamic", "libsennit.so"), ("--extern-only", "libsennit.a")]:
        symbols = run("nm", flag, "--defined-only", next(prefix.rglob(name)))
        assert set(re.findall(r" [A-Z] (\S+)", symbols)) == declared


@pytest.mark.parametrize("static", [False, True])
def test_an_example_builds_through_pkg_config(prefix, static):
    folder = next(prefix.rglob("sennit.pc")).parent
    asked = ["--cflags", "--libs", "sennit", *["--static"] * static]
    flags = run("pkg-config", *asked, PKG_CONFIG_PATH=str(folder))
    flags = flags.replace("-lsennit", "-l:libsennit.a") if static else flags
    run("cc", "-std=c11", "-Wall", "-Werror", EXAMPLE, *flags.split())
    assert "page on knots" in run("./a.out", LD_LIBRARY_PATH="" if static else str(folder.parent))


def test_cmake_finds_it_and_the_header_is_good_cpp(prefix):
    Path("main.cpp").write_text("#include <sennit.h>\nint main() { return sn_failed(sn_none()); }")
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.20)
        project(user C CXX)
        find_package(sennit 0.1 REQUIRED)
        add_executable(shared main.cpp)
        target_compile_options(shared PRIVATE -Wall -Wextra -Wpedantic -Werror)
        target_link_libraries(shared sennit::sennit)
        add_executable(static {EXAMPLE})
        target_link_libraries(static sennit::static)""")
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build")
    assert run("build/shared") == "" and "page on knots" in run("build/static")


def test_the_man_page_has_every_flag(prefix):
    page = (prefix / "share/man/man1/sennit.1").read_text().replace("\\&", "").replace("\\-", "-")
    for name in re.findall(r"^  sennit (\w+)", run(prefix / "bin/sennit", "--help"), re.MULTILINE):
        flags = re.findall(r"--[\w-]+", run(prefix / "bin/sennit", name, "--help"))
        assert f"sennit {name} " in page and flags and all(flag in page for flag in flags)


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_the_shells_find_the_completion(prefix, name):
    setups = {
        "bash": f"XDG_DATA_DIRS={prefix}/share; . /usr/share/bash-completion/bash_completion",
        "zsh": f"fpath+={prefix}/share/zsh/site-functions; autoload compinit; compinit -u -D",
    }
    with Shell(name, Path.cwd(), setups[name]) as shell:
        assert shell.arguments("opt\t--move sw\t") == ["optimize", "--move", "sweep"]
