"""Install conda-forge's build of llama-server with the library rattler, which needs no conda."""

import asyncio
import shutil
from pathlib import Path

import rattler

from . import cache
from .progress import Bar

PACKAGE = "llama.cpp * cpu*"


class Unavailable(Exception):
    """The channel cannot be reached, or has no build for this machine."""


class _Downloads(rattler.InstallerReporter):
    """Shows the share of the packages' bytes that has arrived."""

    def __init__(self, bar: Bar, total: int) -> None:
        self._bar = bar
        self._total = total
        self._arrived: dict[int, int] = {}

    # rattler knows a download by the number that these two give it.
    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        return operation

    def on_download_start(self, cache_entry: int) -> int:
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self._arrived[download_idx] = progress
        self._bar.show(sum(self._arrived.values()), self._total)


def install(target: Path) -> None:
    """Make `target` a link to the program."""
    # A conda environment cannot be moved, so the link to it is what marks it complete.
    prefix = cache.directory() / "conda"
    shutil.rmtree(prefix, ignore_errors=True)

    # The downloads stay until the end, so that a run that is stopped can go on from them.
    downloads = cache.directory() / "conda-downloads"
    with Bar("downloading llama-server (200 MB)") as bar:
        try:
            asyncio.run(_make_environment(prefix, downloads, bar))
        except Exception as error:  # rattler's errors have no base class of their own.
            raise Unavailable(str(error)) from error
    shutil.rmtree(downloads)
    target.symlink_to(Path(prefix.name, "bin", "llama-server"))


async def _make_environment(prefix: Path, downloads: Path, bar: Bar) -> None:
    packages = await rattler.solve(
        ["conda-forge"],
        [PACKAGE],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    total = sum(package.size or 0 for package in packages)
    reporter = _Downloads(bar, total)  # type: ignore[abstract]  # Its other methods do nothing.
    await rattler.install(packages, prefix, cache_dir=downloads / "packages", reporter=reporter)
