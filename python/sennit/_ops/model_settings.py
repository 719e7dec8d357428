"""The keywords of a model call, for type checkers. `lm_call` describes them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypedDict

if TYPE_CHECKING:
    from collections.abc import Sequence
    from datetime import date
    from decimal import Decimal
    from enum import Enum

    #: The schemas whose answers may be plain values, and no instances of the class.
    HeldSchema = type[Enum | date | Decimal | Sequence[Enum | date | Decimal]]


class ModelSettings(TypedDict, total=False):
    """Those that have no bearing on the type of the result. A traced value passes for a number."""

    temperature: float | None
    max_tokens: int | None
    top_p: float | None
    seed: int | None
    stop: str | list[str] | tuple[str, ...] | None
    extra: dict[str, Any] | None
    name: str | None
    validation_context: Any


class DetailedSettings(ModelSettings, total=False):
    """Those, and the ones that ask for a reply's details."""

    details: bool
    logprobs: bool | None
    top_logprobs: int | None
