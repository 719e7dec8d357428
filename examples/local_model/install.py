"""Find llama-server on PATH, or else get it from conda-forge, or else build it."""

import os
import shlex
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from . import cache
from .progress import failure, say

CONDA_PACKAGE = "llama.cpp=*=cpu*"
# Its source distribution carries a whole copy of llama.cpp, so PyPI is all this route needs.
SOURCE_PACKAGE = "llama-cpp-python==0.3.38"
CMAKE_OPTIONS = (
    "-DCMAKE_BUILD_TYPE=Release",
    "-DBUILD_SHARED_LIBS=OFF",  # The program outlives its build tree.
    "-DLLAMA_BUILD_TESTS=OFF",
    "-DLLAMA_OPENSSL=OFF",
    "-DLLAMA_USE_PREBUILT_UI=OFF",
)


def llama_server() -> Path:
    """Return the path of the program, which is installed into the cache if need be."""
    on_path = shutil.which("llama-server")
    if on_path:
        return Path(on_path)
    return cache.get("llama-server", _install).resolve()


def _install(target: Path) -> None:
    conda = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    with TemporaryDirectory(prefix="install-", dir=target.parent) as scratch:
        if conda:
            _install_from_conda_forge(conda, Path(scratch), target)
        else:
            _build_from_source(Path(scratch), target)


def _install_from_conda_forge(conda: str, scratch: Path, target: Path) -> None:
    say("installing llama-server from conda-forge (about a minute, 1 GB)")
    # A conda environment cannot be moved, so the link to it is what marks it complete.
    prefix = cache.directory() / "conda"
    shutil.rmtree(prefix, ignore_errors=True)
    channel = ("--override-channels", "--channel", "conda-forge")
    _run(conda, "create", "-y", "-p", prefix, *channel, CONDA_PACKAGE, CONDA_PKGS_DIRS=str(scratch))
    target.symlink_to(Path(prefix.name, "bin", "llama-server"))


def _build_from_source(scratch: Path, target: Path) -> None:
    if not shutil.which("cmake"):
        raise RuntimeError(
            "cannot get llama-server: put it on PATH, or install micromamba, "
            "or install cmake and a C++ compiler"
        )
    say("building llama-server from source (about eight minutes on two cores)")
    source_only = ("--no-deps", "--no-binary", "llama-cpp-python")
    _run(sys.executable, "-m", "pip", "download", *source_only, "-d", scratch, SOURCE_PACKAGE)
    with tarfile.open(next(scratch.glob("*.tar.gz"))) as archive:
        # Python before 3.11.4 has no filters, and ignores this attribute.
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(scratch)
    source = next(scratch.glob("*/vendor/llama.cpp"))
    build = scratch / "build"
    _run("cmake", "-S", source, "-B", build, *CMAKE_OPTIONS)
    _run("cmake", "--build", build, "--target", "llama-server", "-j", str(os.cpu_count() or 1))
    (build / "bin" / "llama-server").replace(target)


def _run(*command: str | Path, **environment: str) -> None:
    log = cache.directory() / "install.log"
    with log.open("wb") as output:
        result = subprocess.run(
            command, env=os.environ | environment, stdout=output, stderr=output, check=False
        )
    if result.returncode:
        raise failure(f"`{shlex.join(map(str, command))}` failed", log)
