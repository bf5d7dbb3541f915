"""Telling one kind of fault from another: whether to try again, fail one request, or stop."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from icl_harness.errors import flag_of
from icl_harness.providers import faults
from icl_harness.providers.base import (
    FatalError,
    FilteredError,
    PassingError,
    ProviderError,
    Request,
    UnknownModelError,
)
from icl_harness.providers.client import Client
from icl_harness.providers.limits import TokenLimits
from icl_harness.providers.turns import begun_turn, cannot_continue

_REFUSED_ALIKE = 4  # problems, or requests in a run that has fewer problems


@dataclass
class Triage:
    name: str
    client: Client
    extras: set[str]
    limits: TokenLimits
    problems: Callable[[], int | None]
    has_answered: bool = False
    _refused: dict[str, Counter[object]] = field(default_factory=lambda: defaultdict(Counter))

    def sort(
        self, status: int, body: Any, headers: Mapping[str, str], request: Request | None
    ) -> ProviderError:
        text = str(body)
        wait = faults.requested_wait(headers, text)
        cause = f"HTTP {status}: {self.client.shown(faults.message_in(body))}"
        if faults.OUT_OF_CREDIT.search(text) or (status == 402 and wait is None):
            return FatalError(f"{self.name} is out of credit ({cause}): add some, then resume")
        if request and faults.FILTERED.search(text):
            return FilteredError(cause)
        figures = faults.RATE_FIGURES.search(text)
        if faults.CROWDED.search(text) or (figures and int(figures[2]) <= int(figures[1])):
            return PassingError(cause, wait=wait, throttled=True)
        if request and (error := self._sort_by_request(status, text, cause, request)):
            return error
        if error := self._sort_by_set_up(status, text, cause):
            return error
        if faults.TOO_LONG.search(text):
            return ProviderError(f"{cause} (try a lower --max-tokens or fewer --shots)")
        passes = status in (402, 408, 409, 429) or status >= 500
        if {"true": True, "false": False}.get(headers.get("x-should-retry", ""), passes):
            return PassingError(cause, wait=wait, throttled=status in (429, 529))
        if request and status in (400, 422):
            return self._invalid(cause, request)
        return ProviderError(cause)

    def _sort_by_set_up(self, status: int, text: str, cause: str) -> FatalError | None:
        if status == 404 or (status < 429 and faults.UNKNOWN_MODEL.search(text)):
            return UnknownModelError(f"{self.client.endpoint} does not serve {self.name} ({cause})")
        is_barred = status == 403 and not re.search("moderation|flagged", text)
        if status == 401 or is_barred or (status == 400 and faults.BAD_KEY.search(text)):
            fix = "check the key" if self.client.has_key else "name one with --api-key-env"
            return FatalError(f"{self.client.endpoint} refused the key ({cause}): {fix}")
        if status < 400:
            return FatalError(
                f"{self.client.endpoint} redirects, and a key does not follow: give the new URL"
            )
        return None

    def _sort_by_request(
        self, status: int, text: str, cause: str, request: Request
    ) -> ProviderError | None:
        """Something in the request is at fault, which we can change or the user must."""
        is_invalid, is_too_long = status in (400, 422), faults.TOO_LONG.search(text)
        extra = (found := faults.EXTRA.search(text)) and found.lastgroup
        if extra == "chat" and status in (400, 404, 422):
            if request.cell.route:
                return self._blame("--route", cause)
            self.extras.discard(extra)
            return PassingError(cause)
        if faults.NO_CHAT.search(text):
            return FatalError(f"{self.name} is no chat model ({cause}): add --route completions")
        lacks_host = status == 404 and faults.NO_HOST_FOR_SETTINGS.search(text)
        if request.schema and (lacks_host or faults.NO_SCHEMA.search(text)):
            return self._without_schema(cause)
        if begun_turn(request.problem) and faults.NO_PREFILL.search(text):
            return cannot_continue(self.name, f"refuses to ({cause})")
        if lacks_host:
            return self._blame("--temperature, --top-p or --effort", cause)
        if not (is_invalid or is_too_long):
            return None
        if self.limits.window.learn_from_refusal(text, request):
            return PassingError(cause)
        flag = self._flag_to_blame(text, request)
        is_asked_for = flag and (flag.startswith("--param") or extra == "thinking")
        if extra and not (is_too_long or is_asked_for):
            self.extras.discard(extra)
            return PassingError(cause)
        return self._blame(flag, cause) if flag else None

    def _flag_to_blame(self, text: str, request: Request) -> str | None:
        """None if the cell's other requests may fare better than this one, which was refused."""
        cell = request.cell
        for name in cell.request_params:
            is_named = re.search(rf"(?<![\w/]){re.escape(name)}\b", text)
            if is_named and not faults.TOO_LONG.search(text):
                return f"--param {name}"
        if bound := faults.TOKEN_BOUND.search(text):
            # A default limit grows with the problem, so it may be too high for long ones alone.
            least = min(request.problem.max_tokens, cell.max_tokens or self.limits.default(0, cell))
            return "--max-tokens" if int(bound[1].replace(",", "")) <= least else None
        for name, pattern in faults.SETTINGS.items():
            if getattr(cell, name) is not None and pattern.search(text):
                return flag_of(name)
        return None

    def _blame(self, flag: str, cause: str) -> FatalError:
        fix = "give a lower one" if flag == "--max-tokens" else "change it, or leave it out"
        return FatalError(f"{self.name} refuses this run's {flag} ({cause}): {fix}")

    def _without_schema(self, cause: str) -> PassingError:
        self.extras.discard("schema")
        return PassingError(cause)

    def _invalid(self, cause: str, request: Request) -> ProviderError:
        problem = request.problem
        if request.schema:  # servers have many wordings, and some name no field
            return self._without_schema(cause)
        if begun_turn(problem) and not self.has_answered:
            return cannot_continue(self.name, f"refuses to ({cause})")
        alike = self._refused[re.sub(r"\w*\d\w*", "", cause)]
        alike[problem.cell, problem.index] += 1
        enough = min(_REFUSED_ALIKE, self.problems() or _REFUSED_ALIKE)
        if self.has_answered or len(alike) < enough or alike.total() < _REFUSED_ALIKE:
            return ProviderError(cause)
        return FatalError(f"{self.name} refuses every request ({cause}): check the run's settings")
