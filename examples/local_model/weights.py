"""Get the model's weights as a GGUF file."""

from pathlib import Path

from . import cache
from .progress import say

REPOSITORY = "HuggingFaceTB/SmolLM2-360M-Instruct"
MODEL_NAME = "smollm2-360m-instruct"


def gguf_file() -> Path:
    return cache.get(f"{MODEL_NAME}-q8_0.gguf", _download_and_convert)


def _download_and_convert(target: Path) -> None:
    # Imported late: they are slow to load, and only the first run needs them.
    from huggingface_hub import snapshot_download

    from .convert import convert

    say(f"downloading {REPOSITORY} (about 730 MB) into {cache.directory()}")
    checkpoint = snapshot_download(
        REPOSITORY,
        allow_patterns=["config.json", "tokenizer*.json", "model.safetensors"],
        cache_dir=cache.directory() / "huggingface",
    )
    say("converting it to GGUF")
    convert(Path(checkpoint), target)
