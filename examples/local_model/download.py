"""Download a checkpoint from Hugging Face."""

import io
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from tqdm import tqdm  # type: ignore[import-untyped]

from . import cache
from .progress import Bar


def download(repository: str, names: Sequence[str], bar: Bar) -> Path:
    """Return the folder that has the named files. The bar counts only those with weights."""
    weights = [name for name in names if name.endswith(".safetensors")]

    def show(name: str, share: float) -> None:
        if name in weights:
            bar.show(weights.index(name) + share, len(weights))

    folder = cache.directory() / "huggingface"
    for name in names:
        meter = _meter_that_calls(partial(show, name))
        try:
            path = hf_hub_download(repository, name, cache_dir=folder, tqdm_class=meter)
        except Exception as error:  # Which class it has depends on the client's HTTP library.
            raise RuntimeError(f"cannot download {name} of {repository}: {error}") from error
    return Path(path).parent


def _meter_that_calls(show: Callable[[float], None]) -> Any:
    """Return a class of tqdm's that draws nothing, and gives `show` the share that is done."""

    class Meter(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(file=io.StringIO(), **options)

        def display(self, *_: object, **__: object) -> None:
            if self.total:
                show(self.n / self.total)

    return Meter
