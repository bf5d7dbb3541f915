"""A key goes to the host that it was meant for, and to no file or log."""

import os
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from icl_harness.errors import InputError
from icl_harness.problems.cell import digest
from icl_harness.records import Problem, Reply

NO_KEY = "none"  # the SDKs refuse an empty key, and would send the real one if given no other
_SHORTEST_SECRET = 6  # a placeholder such as "x" is in every message
_PLAIN_NUMBER = re.compile(r"\d{1,11}")
# A part of a URL's path that is named as a key is, or that looks drawn at random.
_KEY_IN_PATH = re.compile(
    r"(?i:(sk|pk|hf|gsk|xai)[-_].{6}|.*(key|token|secret)[-_=:]?(?=.*\d)\S{4})"
    r"|.*(?=[a-zA-Z]*\d)(?=\d*[a-zA-Z])[a-zA-Z\d]{16}|.*(-[\da-f]{4}){3}-[\da-f]{12}"
    r"|(?=.*[a-z])(?=.*[A-Z])(?!.*\d[bB]\b)[\w=-]{32}"
)
# A field that is named as a key is, or a value that begins as one does.
_KEY_IN_FIELD = re.compile(
    r"(?i)((api|access|secret|subscription).?key|(access|auth|api|hf|session).?token|secret|password"
    r"|authorization|credentials|(^|\")(key|token))(=|\"\s*:)"
    r"|[=\"](bearer |(sk|gsk|xai|hf)[-_])(?=[\w-]*\d)[\w-]{10}"
)


def holds_key(param: str) -> bool:
    """Whether a `KEY=JSON` does, at any depth."""
    return bool(_KEY_IN_FIELD.search(param))


def _keys_in_path(url: str) -> list[str]:
    parts = urlsplit(url).path.split("/")
    return [part for part in parts if _KEY_IN_PATH.match(part) and not part.startswith("[key-")]


def public_url(url: str | None, *, keeps_path: bool = False) -> str | None:
    """A URL without the parts that can hold a key, fit to be stored or shown."""
    if url is None:
        return None
    parts = urlsplit(url)
    path = parts.path.rstrip("/")
    for key in [] if keeps_path else _keys_in_path(url):
        path = path.replace(key, f"[key-{digest(key, 4)}]")  # it may be an id: two must stay apart
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"


def key_headers(url: str, protocol: str, key: str) -> dict[str, str | None]:
    """What a cloud wants beside the SDKs' `Authorization: Bearer`. None takes that one away."""
    host = urlsplit(url).hostname or ""
    is_azure = re.search(r"\.azure(-api)?\.", host)
    if key == NO_KEY or host.endswith((".aws", ".amazonaws.com", "api.anthropic.com")):
        return {}
    if protocol == "anthropic":  # Foundry, and any server that knows only the older header
        return {"X-Api-Key": key, **({"Authorization": None} if is_azure else {})}
    return {"Api-Key": key} if is_azure or re.search("api-version=|/openai/v1", url) else {}


def read_key(variable: str | None, model: str, *, is_needed: bool = True) -> str:
    if variable is None or not (is_needed or os.environ.get(variable, "").strip()):
        return NO_KEY
    key = os.environ.get(variable, "").strip()
    if not key and not re.fullmatch(r"[A-Z_][A-Z\d_]*|[a-z_]+", variable):  # it may be a key itself
        raise InputError(
            "--api-key-env takes the name of a variable that is set, not the key. Put "
            "the key in an environment variable, such as MY_KEY, and give --api-key-env "
            "MY_KEY"
        )
    if not key:
        raise InputError(f"{model} needs a key: set {variable} in your environment to your API key")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has: set it again")
    return key


def is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def split_login(url: str) -> tuple[str, tuple[str, str] | None]:
    """The SDKs' aiohttp client refuses a URL that holds a user and password."""
    parts = urlsplit(url)
    login = (unquote(parts.username or ""), unquote(parts.password or ""))
    bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    return bare, login if any(login) else None


class Secrets:
    """All that is sent to prove who we are. A server may quote it, in a refusal or in a reply."""

    def __init__(self, key: str, url: str, headers: Iterable[str]) -> None:
        parts = urlsplit(url)
        login = split_login(url)[1] or ()
        found = [key, parts.username or "", parts.password or "", *login]
        found.append(b64encode(":".join(login).encode()).decode())
        found += map(unquote, _keys_in_path(url))
        found += (value or name for name, value in parse_qsl(parts.query, keep_blank_values=True))
        for value in headers:  # `Bearer KEY` may be quoted as KEY alone
            found += [value, value.rpartition(" ")[2]]
        self._patterns = {
            secret: re.compile("".join(map(_spellings, secret)))
            for secret in sorted(found, key=len, reverse=True)
            if len(secret) >= _SHORTEST_SECRET
        }

    def hidden_in_message(self, text: str) -> str:
        """As one short line."""
        for pattern in self._patterns.values():
            text = pattern.sub("[key]", text)
        return " ".join(text.split())[:300]

    def hidden_in_reply(self, reply: Reply, problem: Problem) -> Reply:
        """What the model may have written by itself stays, or its verdict would change."""
        for secret, pattern in self._patterns.items():
            texts = [reply.text, reply.thinking, reply.model, reply.stop_reason]
            if not pattern.search("\n".join(map(str, [*texts, *reply.notes.values()]))):
                continue
            known = [problem.answer, *(message.content for message in problem.messages)]
            if not (_PLAIN_NUMBER.fullmatch(secret) or any(secret in text for text in known)):
                reply = _without(pattern, reply)
        return reply


def _without(secret: re.Pattern[str], reply: Reply) -> Reply:
    def hidden(value: Any) -> Any:
        return secret.sub("[key]", value) if isinstance(value, str) else value

    notes = {name: hidden(note) for name, note in reply.notes.items()}
    texts = {n: hidden(getattr(reply, n)) for n in ("text", "thinking", "model", "stop_reason")}
    return replace(reply, notes=notes, **texts)


def _spellings(character: str) -> str:
    """As it is, or escaped for a URL or for JSON. In a query, a space and a plus are mixed up."""
    if character in " +":
        return "(?i:[ +]|%2[0b])"
    escaped = "".join(f"%{byte:02x}" for byte in character.encode(errors="replace"))
    return rf"(?:(?i:{escaped})|\\?{re.escape(character)})"


@contextmanager
def hiding_variables(prefix: str) -> Iterator[None]:
    """A new SDK client reads tokens, headers and account ids there, and sends them to any host."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith(prefix)}
    try:
        yield
    finally:
        os.environ.update(hidden)
