"""Writes src/provider/price_table.c anew, from the installed package genai-prices.

    pip install --upgrade genai-prices && python scripts/make_prices.py

The table has the models that read and write text, of the providers that sennit has a prefix for.
"""

from __future__ import annotations

import datetime
import importlib.metadata
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from genai_prices import data

TABLE = Path(__file__).resolve().parents[1] / "src" / "provider" / "price_table.c"

# For each of sennit's prefixes: genai-prices' name for the provider, and which names to keep.
PROVIDERS = {
    "openai": ("openai", ""),
    "anthropic": ("anthropic", ""),
    "gemini": ("google", "^gemini"),
    "xai": ("x-ai", "^grok"),
    "deepseek": ("deepseek", ""),
    "mistral": ("mistral", ""),
    "groq": ("groq", ""),
    "together_ai": ("together", ""),
    "openrouter": ("openrouter", "/"),
}

# These models charge for other things than tokens of text, which the table cannot say.
NOT_TEXT = re.compile(r"audio|image|live|realtime|transcribe|tts|voice|voxtral|banana|omni")
PLAIN_NAME = re.compile(r"[a-z0-9][a-z0-9./:_-]*[a-z0-9]")
DATE_AT_END = re.compile(r"-(\d{4}-\d\d-\d\d|\d{8})$")
UNITS = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")
MAX_TIERS = 3  # As in price.h.

# The prices for prompts of over so many tokens, in the order of UNITS.
Tiers = dict[int, tuple[float, ...]]

HEAD = """\
/* List prices, in dollars for a million tokens. scripts/make_prices.py writes this file, from the
 * figures in genai-prices {version} (see NOTICE), so do not edit it. */
#include "provider/price_table.h"

const char price_table_date[] = "{date}";

// clang-format off
"""


def names_in(clause: Any) -> Iterator[str]:
    """Yields the names that a rule for matching spells out."""
    for part in getattr(clause, "or_", None) or getattr(clause, "and_", None) or []:
        yield from names_in(part)
    for kind in ("equals", "starts_with", "contains"):
        if hasattr(clause, kind):
            yield getattr(clause, kind).lower()


def names_of(provider: Any, model: Any, wanted: str) -> list[str]:
    """Returns a model's names. They are matched whole, so no new model gets an old price."""
    names = {
        name
        for name in (model.id.lower(), *names_in(model.match))
        if PLAIN_NAME.fullmatch(name) and re.search(wanted, name)
        if provider.find_model(name) is model
    }
    # sennit takes a date off a name that it does not find.
    return sorted(
        n for n in names if not DATE_AT_END.search(n) or DATE_AT_END.sub("", n) not in names
    )


def price_above(price: Any, tokens: int) -> float:
    """Returns a price, which may have tiers, for prompts of just over so many tokens."""
    if not hasattr(price, "tiers"):
        return float(price)
    reached = [tier.price for tier in price.tiers if tier.start <= tokens]
    return float(reached[-1] if reached else price.base)


def tiers_of(model: Any, prices: Any) -> Tiers:
    """Returns no tiers for a model that has no price for its tokens."""
    prompt, reply, cache_read, cache_write = (getattr(prices, unit, None) for unit in UNITS)
    if reply is None and "embed" in model.id:
        reply = 0
    if not prompt or reply is None:
        return {}

    amounts = (prompt, reply, cache_read or prompt, cache_write or prompt)
    starts = {tier.start for amount in amounts for tier in getattr(amount, "tiers", [])}
    if len(starts) >= MAX_TIERS:
        raise SystemExit(f"{model.id} has more tiers than price.h has room for")
    return {start: tuple(price_above(a, start) for a in amounts) for start in sorted({0, *starts})}


def schedule_of(model: Any, today: datetime.date) -> dict[int, Tiers]:
    """Returns today's prices under 0, and each later change under its day, as 20270101."""
    if not isinstance(model.prices, list):
        return {0: tiers_of(model, model.prices)}

    schedule: dict[int, Tiers] = {}
    for entry in model.prices:
        tiers = tiers_of(model, entry.prices)
        start = getattr(entry.constraint, "start_date", None)
        if start is not None and start > today:
            schedule[int(f"{start:%Y%m%d}")] = tiers
        elif start is not None or entry.constraint is None:
            schedule[0] = tiers
        else:
            # A price that goes by the hour counts at its dearest, so that a cap holds all day.
            schedule[0] = max(schedule.get(0, {}), tiers, key=lambda each: each.get(0, ()))
    return schedule


def rows_of(provider: Any, wanted: str, today: datetime.date) -> Iterator[str]:
    for model in provider.models:
        names = " ".join(names_of(provider, model, wanted))
        schedule = schedule_of(model, today)
        if not names or NOT_TEXT.search(model.id.lower()) or not all(schedule.values()):
            continue
        for since, tiers in sorted(schedule.items()):
            for above, amounts in tiers.items():
                numbers = ", ".join(f"{amount:.6g}" for amount in amounts)
                yield f'    {{"{names}", {since}, {{{above}, {numbers}}}}},\n'


def main() -> None:
    today = datetime.datetime.now(datetime.UTC).date()
    by_id = {provider.id: provider for provider in data.providers}
    parts = [HEAD.format(version=importlib.metadata.version("genai-prices"), date=today)]
    for prefix, (provider_id, wanted) in PROVIDERS.items():
        parts.append(f"static const listed_price {prefix}[] = {{\n")
        parts.extend(rows_of(by_id[provider_id], wanted, today))
        parts.append("    {0}};\n\n")

    parts.append("const price_list price_lists[] = {\n")
    parts.extend(f'    {{"{prefix}/", {prefix}}},\n' for prefix in PROVIDERS)
    parts.append('    {"azure/", openai},\n    {0}};\n// clang-format on\n')
    TABLE.write_text("".join(parts))


if __name__ == "__main__":
    main()
