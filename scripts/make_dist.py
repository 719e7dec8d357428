"""Builds the sdist and, from it, a wheel with its native libraries and their notices inside.

It takes each library's notice from Debian's package of it, so run it on Debian or Ubuntu.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def package_of(library: Path) -> str:
    """auditwheel puts a digest into each library's name."""
    name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name)
    return run("dpkg-query", "--search", f"*/{name}").partition(":")[0]


def add_notices(wheel: Path) -> None:
    folder = next(wheel.glob("*.dist-info")) / "licenses" / "bundled"
    folder.mkdir()
    packages = sorted({package_of(library) for library in (wheel / "sennit.libs").iterdir()})
    for package in packages:
        notice = Path("/usr/share/doc", package, "copyright").read_text(encoding="utf-8")
        (folder / package).write_text(notice, encoding="utf-8")
        for licence in Path("/usr/share/common-licenses").iterdir():
            if f"common-licenses/{licence.name}" in notice:
                shutil.copy(licence, folder)
    line = "${Package} is built from the source package ${source:Package} ${source:Version}\n"
    (folder / "SOURCES").write_text(run("dpkg-query", "--show", "--showformat", line, *packages))


def main() -> None:
    dist = Path("dist")
    dist.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        plain, repaired, unpacked = (Path(name, part) for part in ("plain", "repaired", "unpacked"))
        run(sys.executable, "-m", "build", "--outdir", plain)
        run("auditwheel", "repair", "--wheel-dir", repaired, *plain.glob("*.whl"))
        run("wheel", "unpack", "--dest", unpacked, *repaired.glob("*.whl"))
        add_notices(next(unpacked.iterdir()))
        run("wheel", "pack", "--dest-dir", dist, *unpacked.iterdir())
        shutil.copy(next(plain.glob("*.tar.gz")), dist)
    print(*sorted(dist.iterdir()), sep="\n")


if __name__ == "__main__":
    main()
