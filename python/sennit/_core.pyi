from typing import Any

VERSION: str

class Handle: ...

# The functions of python/native take and give plain values, whatever their types.
def __getattr__(name: str) -> Any: ...
