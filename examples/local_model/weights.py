"""The models that can be served, and getting their weights as a GGUF file."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from . import cache
from .progress import Bar

COMMON_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")


class Model(NamedTuple):
    """A checkpoint on Hugging Face, and how it is converted and served."""

    name: str
    repository: str
    download_size: str
    #: Its weights and its chat template. They are named because not every mirror lists a folder.
    files: tuple[str, ...]
    #: llama.cpp's names for the network, for the way that text is split, and for the weights' form.
    architecture: str
    pre_tokenizer: str
    quantisation: str
    #: Fixed, because the endpoint is part of the key under which sennit's journal keeps a reply.
    port: int
    server_options: tuple[str, ...] = ()


#: Quick enough for a demo. It can label, but it cannot write or call tools.
SMALL = Model(
    name="smollm2-360m-instruct",
    repository="HuggingFaceTB/SmolLM2-360M-Instruct",
    download_size="730 MB",
    files=("model.safetensors",),
    architecture="llama",
    pre_tokenizer="smollm",
    quantisation="Q8_0",
    port=8360,
    # conda-forge's build uses no instruction for 16-bit floats, so these halve its work.
    server_options=("--cache-type-k", "f32", "--cache-type-v", "f32"),
)

#: It writes sensible prose and calls tools, at a few tokens a second on two cores.
LARGE = Model(
    name="smollm3-3b",
    repository="HuggingFaceTB/SmolLM3-3B",
    download_size="6 GB",
    files=(
        "model-00001-of-00002.safetensors",
        "model-00002-of-00002.safetensors",
        "chat_template.jinja",
    ),
    architecture="smollm3",
    pre_tokenizer="llama-bpe",
    quantisation="Q4_0",
    port=8363,
    server_options=("--chat-template-kwargs", '{"enable_thinking": false}'),
)


def gguf_file(model: Model) -> Path:
    name = f"{model.name}-{model.quantisation.lower()}.gguf"
    return cache.get(name, partial(_download_and_convert, model))


def _download_and_convert(model: Model, target: Path) -> None:
    # Imported late: they are slow to load, and only the first run needs them.
    from .convert import convert
    from .download import download

    with Bar(f"downloading the model ({model.download_size})") as bar:
        checkpoint = download(model.repository, (*COMMON_FILES, *model.files), bar)
    with Bar("converting it to GGUF") as bar:
        convert(
            checkpoint,
            target,
            bar,
            architecture=model.architecture,
            pre_tokenizer=model.pre_tokenizer,
            quantisation=model.quantisation,
        )
