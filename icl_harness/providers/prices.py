"""What a call costs: by genai-prices, which works offline, or at the rates that a user gives."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache, partial
from itertools import product
from typing import Any, NamedTuple

from icl_harness.records import Reply, Usage

_CACHE_WRITE_FACTOR = 1.25  # at both providers
# A tier is a way to be served that has a price of its own. None is the standard one.
# These factors hold where genai-prices lists no price for the tier, and for a user's own rates.
TIERS = {"batch": 0.5, "flex": 0.5, "priority": 2.0, "fast": 2.0, "ultrafast": 3.0}
TIER = "tier"  # the note on a reply that names its tier
_RECENT = 1024  # the same counts come often, and a look-up is a tenth of a call's CPU


class Rates(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    def cost(self, usage: Usage | None, tier: str | None = None) -> float | None:
        if usage is None:
            return None if any(self) else 0.0
        fresh = max(0, usage.input - usage.cache_read - usage.cache_write)
        counts = (fresh, usage.output, usage.cache_read, usage.cache_write)
        total = sum(count * rate for count, rate in zip(counts, self, strict=True)) / 1e6
        return total * TIERS.get(tier or "", 1)


def tier_in(fields: Mapping[str, Any]) -> str | None:
    """The tier that a request's params ask for, or that a reply's fields report."""
    words = (fields.get("speed"), fields.get("service_tier"))
    return next((word for word in words if isinstance(word, str) and word in TIERS), None)


def tier_of(reply: Reply, in_batch: bool) -> str | None:
    return "batch" if in_batch else reply.notes.get(TIER)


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

    def _look_up(self, usage: Usage | None, tier: str | None) -> float | None:
        if usage is None or self._seller is None:
            return None
        counts = self._prices.Usage(
            input_tokens=max(usage.input, usage.cache_read + usage.cache_write),
            output_tokens=usage.output,
            cache_read_tokens=usage.cache_read,
            cache_write_tokens=usage.cache_write,
        )
        price = partial(self._prices.calc_price, counts, self._name, **self._seller)
        standard = price().total_price
        if tier is None:
            return float(standard)
        if tier == "batch":  # a seller that lists no such price gives no discount that we know of
            return float(price(price_context={"processing": tier}).total_price)
        listed = price(price_context={"service_tier": tier, "speed": tier}).total_price
        return float(listed) if listed != standard else float(standard) * TIERS.get(tier, 1)
