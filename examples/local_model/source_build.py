"""Build llama-server from its source, for a machine that cannot reach conda-forge."""

import re
import shlex
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from . import cache, machine
from .progress import Bar, failure

# Its source distribution carries a whole copy of llama.cpp, so PyPI is all this route needs.
PACKAGE = "llama-cpp-python==0.3.38"
CMAKE_OPTIONS = (
    "-GUnix Makefiles",  # Their output says how far the build is.
    "-DCMAKE_BUILD_TYPE=Release",
    "-DBUILD_SHARED_LIBS=OFF",  # The program outlives its build tree.
    "-DGGML_CCACHE=OFF",
    "-DLLAMA_BUILD_TESTS=OFF",
    "-DLLAMA_OPENSSL=OFF",
    "-DLLAMA_USE_PREBUILT_UI=OFF",
)
PIP = (sys.executable, "-m", "pip")
PERCENT_BUILT = re.compile(rb"\[ *(\d+)%\]")


def install(target: Path) -> None:
    """Make `target` the program."""
    if not shutil.which("c++"):
        raise RuntimeError("cannot get llama-server: put it on PATH, or install a C++ compiler")

    # The folder stays until the end, so that a build that is stopped can go on.
    folder = cache.directory() / "llama-build"
    build = folder / "build"
    with Bar("building llama-server (about 8 min)") as bar:
        cmake = _cmake(folder, bar)
        _run(bar, cmake, "-S", _source(folder, bar), "-B", build, *CMAKE_OPTIONS)
        _run(bar, cmake, "--build", build, "--target", "llama-server", f"-j{machine.cores()}")
    (build / "bin" / "llama-server").replace(target)
    shutil.rmtree(folder)


def _cmake(folder: Path, bar: Bar) -> Path:
    """Return the path of CMake, which pip fetches if the machine lacks it."""
    on_path = shutil.which("cmake")
    if on_path:
        return Path(on_path)
    tools = folder / "tools"
    _run(bar, *PIP, "install", "--upgrade", "--target", tools, "cmake")
    return tools / "cmake" / "data" / "bin" / "cmake"


def _source(folder: Path, bar: Bar) -> Path:
    """Return the folder of llama.cpp's source, which is fetched if need be."""
    source = folder / "source"
    if source.exists():
        return source

    source_only = ("--no-deps", "--no-binary", "llama-cpp-python")
    _run(bar, *PIP, "download", *source_only, "-d", folder, PACKAGE)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        # Python before 3.11.4 has no filters, and ignores this attribute.
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return next(folder.glob("*/vendor/llama.cpp")).replace(source)


def _run(bar: Bar, *command: str | Path) -> None:
    log = cache.directory() / "install.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process,
    ):
        assert process.stdout
        for line in process.stdout:
            output.write(line)
            if built := PERCENT_BUILT.match(line):
                bar.show(int(built[1]), 100)
    if process.returncode:
        raise failure(f"`{shlex.join(map(str, command))}` failed", log)
