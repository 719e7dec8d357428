"""What the stand-in answers to a request for embeddings."""

import base64
import hashlib
import struct

from stand_in_replies import Body

DEFAULT_LENGTH = 6


def vector_of(text: str, length: int = DEFAULT_LENGTH) -> list[float]:
    """A vector that depends on the text alone. Its numbers fit floats of 32 bits exactly."""
    noise = hashlib.shake_128(text.encode()).digest(2 * length)
    return [number / 2**15 for number in struct.unpack(f"<{length}h", noise)]


def embeddings_body(request: Body) -> Body:
    """The vectors come last first, so a reader must go by their indexes. A token is a word."""
    data = []
    for index, text in enumerate(request["input"]):
        vector = vector_of(text, request.get("dimensions", DEFAULT_LENGTH))
        if request.get("encoding_format") == "base64":
            vector = base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
        data.append({"object": "embedding", "index": index, "embedding": vector})
    tokens = sum(len(text.split()) for text in request["input"])
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    return {"object": "list", "model": request["model"], "data": data[::-1], "usage": usage}
