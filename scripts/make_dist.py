"""Builds the sdist and, from it, a wheel with its native libraries and their notices inside.

    make_dist.py                                    does all of that on Linux, into dist/
    make_dist.py libraries FOLDER                   gets the libraries to build against
    make_dist.py bundle FOLDER WHEEL DESTINATION    puts them into a wheel

cibuildwheel calls the last two. The libraries are conda-forge's, since they are recent and yet run
on an old glibc. They are got with micromamba, which must be on the path or named by MAMBA_EXE.
"""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
GLIBC = "2.28"
PLATFORM = f"manylinux_{GLIBC.replace('.', '_')}_{platform.machine()}"
LIBRARIES = (
    # Later builds of libcurl, and the other builds of SQLite, need ICU, which is over 30 MB.
    'libcurl=8.21.0[build_number="<2"]',
    'libsqlite[build_number=">=100"]',
    *("libuv", "jansson", "pcre2", "libutf8proc"),
)
# OpenSSL reads its settings and modules from under its prefix, so nobody must be able to write
# there on a user's machine.
PREFIX_AT_RUN_TIME = "/nonexistent"

Package = dict[str, Any]  # A record of conda-meta/.


def run(*command: str | Path, **variables: str) -> None:
    subprocess.run(command, check=True, env=os.environ | variables)


def run_module(name: str, *arguments: str | Path, **variables: str) -> None:
    """Runs a tool of this Python's, with the programs installed beside it on the path."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    run(sys.executable, "-m", name, *arguments, PATH=path, **variables)


def create_environment(folder: Path, *arguments: str) -> None:
    micromamba = shutil.which(os.environ.get("MAMBA_EXE") or "micromamba")
    if micromamba is None:
        sys.exit("The wheel's libraries come from conda-forge. Please install micromamba.")
    channel = ("--override-channels", "--channel", "conda-forge")
    run(micromamba, "create", "--quiet", "--yes", "--prefix", folder, *channel, *arguments)


def get_libraries(folder: Path) -> None:
    create_environment(folder, "--relocate-prefix", PREFIX_AT_RUN_TIME, *LIBRARIES)


def get_compiler(folder: Path) -> Path:
    """Returns a GCC that links against the oldest glibc that the wheel is for."""
    system = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}[platform.machine()]
    create_environment(folder, f"gcc_impl_{system}=14", f"sysroot_{system}={GLIBC}")
    return folder / "bin" / f"{platform.machine()}-conda-linux-gnu-gcc"


def package_of(library: Path, packages: list[Package]) -> Package:
    name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name)  # auditwheel puts a digest into it.
    for package in packages:
        if f"lib/{name}" in package["files"]:
            return package
    sys.exit(f"{library.name} would be in the wheel, but comes from none of the packages.")


def copy_licences(package: Package, destination: Path) -> None:
    if package["license"] == "blessing":  # SQLite is in the public domain.
        return
    unpacked = Path(package["extracted_package_dir"])
    shutil.copytree(unpacked / "info" / "licenses", destination, dirs_exist_ok=True)
    for licence in unpacked.glob("share/doc/*/LICEN[CS]E*"):  # PCRE2's only points to this one.
        shutil.copy(licence, destination)


def add_notices(wheel: Path, libraries: Path) -> None:
    """Gives an unpacked wheel the licence of each library in it, and a list of their origins."""
    packages = [json.loads(path.read_text()) for path in libraries.glob("conda-meta/*.json")]
    folder = next(wheel.glob("*.dist-info")) / "licenses" / "bundled"
    folder.mkdir()
    origins = []
    for library in sorted([*wheel.glob("sennit.libs/*"), *wheel.glob("sennit/.dylibs/*")]):
        package = package_of(library, packages)
        origins.append(
            f"{library.name} is from conda-forge's {package['name']} {package['version']}, "
            f"build {package['build']}, under the licence {package['license']}.\n"
        )
        copy_licences(package, folder / package["name"])
    (folder / "SOURCES").write_text("".join(origins))


def bundle(libraries: Path, wheel: Path, destination: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        repaired, unpacked = Path(name, "repaired"), Path(name, "unpacked")
        if sys.platform == "darwin":
            run_module("delocate.cmd.delocate_wheel", "--wheel-dir", repaired, wheel)
        else:
            only_platform = ("--plat", PLATFORM, "--only-plat")
            run_module("auditwheel", "repair", *only_platform, "--wheel-dir", repaired, wheel)
        run_module("wheel", "unpack", "--dest", unpacked, *repaired.glob("*.whl"))
        add_notices(next(unpacked.iterdir()), libraries)
        destination.mkdir(exist_ok=True)
        run_module("wheel", "pack", "--dest-dir", destination, *unpacked.iterdir())


def make_dist(dist: Path) -> None:
    if sys.platform != "linux":
        sys.exit("This builds the wheel for Linux. On macOS, use cibuildwheel.")
    with tempfile.TemporaryDirectory() as name:
        libraries, plain = Path(name, "libraries"), Path(name, "plain")
        get_libraries(libraries)
        compiler = get_compiler(Path(name, "compiler"))
        variables = {
            "CC": str(compiler),
            "CMAKE_PREFIX_PATH": str(libraries),
            "CMAKE_ARGS": "-DSENNIT_BUNDLE=ON",
            "SENNIT_FETCH": "OFF",
        }
        run_module("build", "--outdir", plain, ROOT, **variables)
        bundle(libraries, next(plain.glob("*.whl")), dist)
        shutil.copy(next(plain.glob("*.tar.gz")), dist)
    print(*sorted(dist.iterdir()), sep="\n")


def main() -> None:
    match sys.argv[1:]:
        case []:
            make_dist(ROOT / "dist")
        case ["libraries", folder]:
            get_libraries(Path(folder))
        case ["bundle", folder, wheel, destination]:
            bundle(Path(folder), Path(wheel), Path(destination))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
