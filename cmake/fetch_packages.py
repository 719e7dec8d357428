"""Gets development packages for one build with apt, without root and without changing the system.

    fetch_packages.py unpack FOLDER PACKAGE...    gives FOLDER/bin, FOLDER/include and FOLDER/lib
    fetch_packages.py carry FOLDER PROGRAM        gives FOLDER/carried

apt uses the system's own sources and keys, and checks each package as it would to install it.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

# The hooks that are cleared would write outside the folder if the build ran as root.
APT_SETTINGS = """
#clear APT::Update;
#clear APT::Install;
#clear AptCli;
Dir::Cache "{folder}/cache";
Dir::Log "{folder}/cache";
APT::Install-Recommends "false";
Acquire::Languages "none";
Acquire::Retries "0";
Acquire::http::Timeout "10";
"""


def run(*command: str | Path, cwd: Path | None = None) -> str:
    """Returns what a command printed, in English."""
    environment = os.environ | {"LC_ALL": "C"}
    done = subprocess.run(
        command, cwd=cwd, env=environment, check=True, capture_output=True, text=True
    )
    return done.stdout


def download_with(apt: list[str], packages: list[str], folder: Path) -> None:
    """Downloads the packages, and those of their dependencies that the system lacks."""
    plan = run(*apt, "install", "--simulate", *packages)
    # An upgrade has the installed version in brackets after its name.
    lacking = re.findall(r"^Inst (\S+) \(", plan, re.MULTILINE)
    run(*apt, "download", *sorted({*packages, *lacking}), cwd=folder / "archives")


def download(packages: list[str], folder: Path) -> None:
    for name in ("archives", "cache/archives/partial", "lists/partial"):
        (folder / name).mkdir(parents=True)
    settings = folder / "apt.conf"
    settings.write_text(APT_SETTINGS.format(folder=folder))
    apt = ["apt-get", "--config-file", str(settings)]
    try:
        download_with(apt, packages, folder)
        return
    except subprocess.CalledProcessError:
        pass  # The system's lists of packages are stale, or it has none, as in most containers.

    for archive in (folder / "archives").iterdir():
        archive.unlink()
    apt += ["--option", f"Dir::State::Lists={folder}/lists"]
    subprocess.run([*apt, "-qq", "update"], check=False)  # A source that fails may not be needed.
    download_with(apt, packages, folder)


def without_usr(place: Path) -> Path:
    """Packages use /lib and /usr/lib alike, and on most systems they are one folder."""
    return Path(os.path.normpath(place).removeprefix("/usr"))


def follow_links(place: Path, fetched: dict[Path, Path]) -> Path:
    """Returns the real file. A link may lead into another package, or to one that is installed."""
    while place in fetched:
        file = fetched[place]
        if not file.is_symlink():
            return file
        place = without_usr(place.parent / file.readlink())
    return place if place.exists() else Path(f"/usr{place}")


def link_libraries(packages: Path, destination: Path) -> None:
    fetched = {}  # Each unpacked library, by the place where it would be installed.
    for package in packages.iterdir():
        for file in package.rglob("lib*.so*"):
            fetched[without_usr("/" / file.relative_to(package))] = file
    for place in fetched:
        if place.match("/lib/*-linux-*/*"):
            (destination / place.name).symlink_to(follow_links(place, fetched))


def unpack(folder: Path, packages: list[str]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    download(packages, folder)
    for name in ("packages", "lib"):
        (folder / name).mkdir()
    for archive in (folder / "archives").iterdir():
        run("dpkg-deb", "--extract", archive, folder / "packages" / archive.stem)

    for name in ("bin", "include"):
        (folder / name).mkdir()
        for files in folder.glob(f"packages/*/usr/{name}"):
            shutil.copytree(files, folder / name, symlinks=True, dirs_exist_ok=True)
    link_libraries(folder / "packages", folder / "lib")


def copy_notice(package: Path, destination: Path) -> None:
    """Copies an unpacked package's notice, under the package's name and version."""
    name = package.name.partition("_")[0]
    notice = package / "usr/share/doc" / name / "copyright"
    if not notice.exists():  # Its folder is a link to that of a package that it depends on.
        relative = Path("usr/share/doc", notice.resolve().parent.name, "copyright")
        notice = next(package.parent.glob(f"*/{relative}"), Path("/", relative))
    if notice.exists():  # Small images of systems leave out the notices of what is installed.
        shutil.copy(notice, destination / f"{package.name}.copyright")


def carry(folder: Path, program: Path) -> None:
    """Copies the fetched libraries that a program loads, each with its notice."""
    carried = folder / "carried"
    carried.mkdir(exist_ok=True)
    packages = (folder / "packages").resolve()
    for name, path in re.findall(r"(\S+) => (/.*) \(", run("ldd", program)):
        library = Path(path).resolve()
        if library.is_relative_to(packages):
            shutil.copy(library, carried / name)
            copy_notice(packages / library.relative_to(packages).parts[0], carried)


def main() -> None:
    verb, folder, *rest = sys.argv[1:]
    try:
        if verb == "unpack":
            unpack(Path(folder), rest)
        else:
            carry(Path(folder), Path(rest[0]))
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.cmd[0]} failed:\n{error.stderr}")


if __name__ == "__main__":
    main()
