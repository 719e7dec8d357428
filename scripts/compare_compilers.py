"""Checks that builds by GCC and by Clang give the same programs in the tests of transforms.

C leaves the order of a call's arguments to the compiler, and these two choose opposite orders. So
code that emits equations in two arguments of one call makes a program that depends on the build.
"""

import difflib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMPILERS = ("gcc", "clang")
LINES_OF_DIFFERENCE = 20
# The tests that are about transforms and the rules of primitives. The others would add minutes.
TESTS = (
    "agents", "arrays", "autoform_surface", "embeddings", "extend", "extraction", "fixpoint",
    "interpreters", "long_values", "plain_python", "random_programs", "real_programs",
    "small_results", "transforms", "validators",
)  # fmt: skip

ProgramsByTest = dict[str, list[str]]


def install(compiler: str, folder: Path) -> Path:
    """Builds the package with one compiler, and returns the folder to import it from."""
    # Hypothesis draws on the constants in all source files, except those in a folder of this name.
    packages = folder / "site-packages"
    command: list[str | Path] = [sys.executable, "-m", "pip", "install", ROOT, "--quiet"]
    command += ["--disable-pip-version-check", "--no-deps", "--upgrade", "--target", packages]
    command += ["--config-settings", f"build-dir={folder / 'wheel'}"]
    # Optimising would take most of the time, and does not change the order of evaluation.
    command += ["--config-settings", "cmake.build-type=Debug"]
    subprocess.run(command, check=True, env=os.environ | {"CC": compiler})
    return packages


def programs_made_by(compiler: str) -> ProgramsByTest:
    folder = ROOT / "build/compilers" / compiler
    packages = install(compiler, folder)
    log = folder / "programs.json"

    command: list[str | Path] = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    command += ["-p", "program_log", f"--program-log={log}"]
    command += [f"tests/test_{name}.py" for name in TESTS]
    search_path = os.pathsep.join([str(packages), str(ROOT / "tests")])
    environment = os.environ | {"PYTHONPATH": search_path, "PYTHONHASHSEED": "0"}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"The tests fail on the build by {compiler}:\n{done.stdout}{done.stderr}")

    programs: ProgramsByTest = json.loads(log.read_text())
    return programs


def show_difference(test: str, by_gcc: list[str], by_clang: list[str]) -> None:
    gcc_lines = "\n".join(by_gcc).splitlines()
    clang_lines = "\n".join(by_clang).splitlines()
    difference = list(difflib.unified_diff(gcc_lines, clang_lines, *COMPILERS, lineterm=""))
    print(test, *difference[:LINES_OF_DIFFERENCE], sep="\n")


def main() -> None:
    with ThreadPoolExecutor() as pool:
        by_gcc, by_clang = pool.map(programs_made_by, COMPILERS)

    tests = sorted(by_gcc.keys() | by_clang.keys())
    differing = [test for test in tests if by_gcc.get(test) != by_clang.get(test)]
    for test in differing:
        show_difference(test, by_gcc.get(test, []), by_clang.get(test, []))
    if differing:
        sys.exit(f"The compilers' programs differ in {len(differing)} of {len(tests)} tests.")

    count = sum(len(programs) for programs in by_gcc.values())
    if count == 0:
        sys.exit("The tests logged no program.")
    print(f"GCC and Clang agree on {count} programs from {len(tests)} tests.")


if __name__ == "__main__":
    main()
