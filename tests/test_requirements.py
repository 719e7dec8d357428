"""What a build from source does about libraries that the system lacks."""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

FETCH = [sys.executable, ROOT / "cmake/fetch_packages.py"]
LIBRARY_FOLDER = "usr/lib/test-linux-gnu"
needs_apt = pytest.mark.skipif(not shutil.which("apt-get"), reason="this system has no apt")


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def refusal(*settings):
    """Configures a build that sees no library but those under root/, and gives sennit's line."""
    command = ["cmake", "-S", ROOT, "-B", "build", f"-DPython_EXECUTABLE={sys.executable}"]
    command += [f"-DCMAKE_FIND_ROOT_PATH={Path('root').resolve()}", *settings]
    command += [f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("INCLUDE", "LIBRARY")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0
    (line,) = [line.strip() for line in done.stderr.splitlines() if "sennit needs" in line]
    return line


@pytest.fixture
def repository(monkeypatch):
    """Has apt know one source alone, an empty folder, and take nothing for installed."""
    here = Path.cwd()
    write("repository/Packages", "")
    write("apt/status", "")
    write("apt/sources.list", f"deb [trusted=yes] copy:{here}/repository ./\n")
    write("apt/apt.conf", f'Dir::Etc "{here}/apt"; Dir::State "{here}/apt";\n')
    write("apt/apt.conf.d/status", f'Dir::State::status "{here}/apt/status";\n')
    write("apt/apt.conf.d/hook", f'APT::Update::Post-Invoke {{"touch {here}/hooked";}};\n')
    monkeypatch.setenv("APT_CONFIG", f"{here}/apt/apt.conf")


def publish(name, *fields):
    """Makes a package in the repository out of the folder of that name."""
    control = [f"Package: {name}", "Version: 1", "Architecture: all", *fields]
    write(f"{name}/DEBIAN/control", "\n".join([*control, "Maintainer: -", "Description: -", ""]))
    archive = Path("repository", f"{name}.deb")
    subprocess.run(["dpkg-deb", "--build", name, archive], check=True, capture_output=True)
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    control += [f"Filename: {archive.name}", f"Size: {archive.stat().st_size}", f"SHA256: {digest}"]
    with Path("repository/Packages").open("a") as index:
        print(*control, "", sep="\n", file=index)


@needs_apt
def test_one_line_names_all_that_cannot_be_fetched(repository):
    python = "python{}.{}".format(*sys.version_info)
    assert refusal("-DSKBUILD=2") == (
        "sennit needs the development files of libcurl, libuv, Jansson, PCRE2, SQLite, utf8proc, "
        "Python. Run: sudo apt install libcurl4-openssl-dev libuv1-dev libjansson-dev "
        f"libpcre2-dev libsqlite3-dev libutf8proc-dev {python}-dev"
    )
    assert Path("build/fetched").exists()


@pytest.mark.parametrize("settings", [[], ["-DSKBUILD=2", "-DSENNIT_FETCH=OFF"]])
def test_nothing_is_fetched_outside_pip_or_when_forbidden(repository, settings):
    assert "libcurl" in refusal(*settings)
    assert not Path("build/fetched").exists()


def test_the_line_fits_the_system_and_tells_old_from_absent():
    write("root/usr/include/sqlite3.h", '#define SQLITE_VERSION        "3.26.0"\n')
    write("root/usr/include/pcre2.h", "#define PCRE2_MAJOR  10\n#define PCRE2_MINOR  36\n")
    for name in ("sqlite3", "pcre2-8"):
        write(f"root/usr/lib/lib{name}.a", "")
    header = Path("root/usr/include/sqlite3.h").resolve()
    assert refusal("-Dpackage_manager_path=/usr/bin/dnf") == (
        f"sennit needs SQLite 3.34 or later ({header} is of 3.26.0), "
        "and the development files of libcurl, libuv, Jansson, utf8proc. Run: sudo dnf install "
        "libcurl-devel libuv-devel jansson-devel utf8proc-devel"
    )


def test_a_missing_compiler_is_named():
    command = [shutil.which("cmake"), "-S", ROOT, "-B", "build", "-DCMAKE_MAKE_PROGRAM=/bin/true"]
    command += ["-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF", "-Dpackage_manager_path=/sbin/apk"]
    done = subprocess.run(command, env={"PATH": os.getcwd()}, capture_output=True, text=True)
    assert "sennit needs a C compiler" in done.stderr and "apk add build-base curl" in done.stderr


@needs_apt
def test_a_fetched_library_links_and_is_carried_with_its_notice(repository):
    write("knot.c", "int knot(void) { return 7; }")
    write("libknot1/usr/share/doc/libknot1/copyright", "The notice.")
    write(f"libknot1/{LIBRARY_FOLDER}/libunused.so.1", "")
    library = f"libknot1/{LIBRARY_FOLDER}/libknot.so.1"
    subprocess.check_call(["cc", "-shared", "-Wl,-soname,libknot.so.1", "knot.c", "-o", library])
    publish("libknot1")
    write("libknot-dev/usr/include/knot.h", "int knot(void);")
    links = Path("libknot-dev", LIBRARY_FOLDER)
    (links / "knot").mkdir(parents=True)
    (links / "libknot.so").symlink_to("knot/libknot.so")
    (links / "knot/libknot.so").symlink_to("/lib/test-linux-gnu/libknot.so.1")
    publish("libknot-dev", "Depends: libknot1")

    fetched = Path("fetched").resolve()
    subprocess.check_call([*FETCH, "unpack", fetched, "libknot-dev"], timeout=60)
    write("main.c", "#include <knot.h>\nint main(void) { return knot(); }")
    flags = [f"-I{fetched}/include", f"-L{fetched}/lib", f"-Wl,-rpath,{fetched}/lib", "-lknot"]
    subprocess.check_call(["cc", "main.c", *flags])
    subprocess.check_call([*FETCH, "carry", fetched, "./a.out"])

    carried = (fetched / "carried").rename("carried")
    shutil.rmtree(fetched)
    assert sorted(os.listdir(carried)) == ["libknot.so.1", "libknot1_1_all.copyright"]
    assert subprocess.call("./a.out", env={"LD_LIBRARY_PATH": str(carried)}) == 7
    assert not Path("hooked").exists() and not Path("apt/lists").exists()


def test_the_launcher_passes_on_the_arguments_and_ignores_no_signal():
    write("sennit/__init__.py", "raise ImportError")
    write("sennit/sennit", '#!/bin/sh\necho "$1"; kill -PIPE $$; echo ignored')
    Path("sennit/sennit").chmod(0o755)
    command = [sys.executable, "-S", ROOT / "cmake/launcher.py", "two words"]
    done = subprocess.run(command, env={"PYTHONPATH": os.getcwd()}, capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("two words\n", -signal.SIGPIPE)
