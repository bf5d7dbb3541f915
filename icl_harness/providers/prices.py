"""What a call costs: by genai-prices, which works offline, or at the rates that a user gives."""

import re
from contextlib import suppress
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

from icl_harness.records import Usage

_CACHE_WRITE_FACTOR = 1.25  # at both providers
_BATCH_FACTOR = 0.5
_RECENT = 1024  # the same counts come often, and a look-up is a tenth of a call's CPU


class Rates(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    def cost(self, usage: Usage | None, *, in_batch: bool = False) -> float | None:
        if usage is None:
            return None if any(self) else 0.0
        fresh = max(0, usage.input - usage.cache_read - usage.cache_write)
        counts = (fresh, usage.output, usage.cache_read, usage.cache_write)
        total = sum(count * rate for count, rate in zip(counts, self, strict=True)) / 1e6
        return total * _BATCH_FACTOR if in_batch else total


def read_rates(text: str) -> Rates:
    parts = [part.strip().removeprefix("$") for part in text.split(",")]
    if not 2 <= len(parts) <= 4 or not all(re.fullmatch(r"\d+\.?\d*|\.\d+", p) for p in parts):
        raise ValueError("write INPUT,OUTPUT in US dollars for a million tokens, such as 2.5,10")
    given = [float(part) for part in parts]
    defaults = [*given[:2], given[0], given[0] * _CACHE_WRITE_FACTOR]
    return Rates(*given, *defaults[len(given) :])


class Listing:
    """A model's entry in genai-prices."""

    def __init__(self, name: str, url: str | None, maker: str | None) -> None:
        """The host at `url` sets the price. Where it is not listed, the model's maker does."""
        import genai_prices

        self._prices: Any = genai_prices
        self._name, self._seller, self.window = name, None, None
        bare = re.sub(r"^[\w.]*(anthropic|openai)[./]", "", name)  # without a cloud's prefix
        sellers = [{"provider_api_url": url}, {"provider_id": maker}]
        for seller, listed in product(sellers, [name, bare]):
            with suppress(LookupError):
                if self._seller is None and all(seller.values()):
                    found = self._prices.calc_price(genai_prices.Usage(), listed, **seller)
                    self._name, self._seller = listed, seller
                    self.window = found.model.context_window
        self.cost = lru_cache(_RECENT)(self._look_up)

    def _look_up(self, usage: Usage | None, in_batch: bool) -> float | None:
        if usage is None or self._seller is None:
            return None
        counts = self._prices.Usage(
            input_tokens=max(usage.input, usage.cache_read + usage.cache_write),
            output_tokens=usage.output,
            cache_read_tokens=usage.cache_read,
            cache_write_tokens=usage.cache_write,
        )
        context = {"processing": "batch"} if in_batch else None
        price = self._prices.calc_price(counts, self._name, price_context=context, **self._seller)
        return float(price.total_price)
