"""Rendering Jinja templates into chat messages."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from jinja2 import DictLoader, StrictUndefined, TemplateError, TemplateNotFound
from jinja2.sandbox import SandboxedEnvironment

from icl_harness.errors import InputError
from icl_harness.files import bundled, read_bundled, read_text
from icl_harness.records import Message

TURNS, QUOTED = "base.jinja", "quoted.jinja"  # the two layouts that a style's template fills in
_ROLES = ("system", "user", "assistant")
_MESSAGE = re.compile(f"\0({'|'.join(_ROLES)})\0(.*?)\0", re.DOTALL)


def load_templates(overrides: Path | None = None) -> dict[str, str]:
    """The text of each bundled template, or of the file of that name in `overrides`."""
    paths = sorted(bundled("prompts").glob("*.jinja"))
    templates = {path.name: read_bundled(path) for path in paths}
    if overrides is None:
        return templates
    if not overrides.is_dir():
        fault = "is a file" if overrides.exists() else "is missing"
        raise InputError(f"{overrides} {fault}: give --prompts a folder of templates")
    own = {path.name: read_text(path) for path in sorted(overrides.glob("*.jinja"))}
    if not own.keys() & templates.keys():
        raise InputError(
            f"{overrides} overrides no template, because none of its files has a "
            f"template's name: add one of {', '.join(templates)}"
        )
    return templates | own


def is_bundled(name: str, templates: Mapping[str, str]) -> bool:
    return templates[name] == read_bundled(bundled("prompts") / name)


def _message(role: str, caller: Callable[[], str]) -> str:
    if role not in _ROLES:
        raise TemplateError(f"`{role}` is no role: use {', '.join(_ROLES)}")
    return f"\0{role}\0{caller()}\0"


class Renderer:
    def __init__(self, templates: Mapping[str, str]) -> None:
        self._environment = SandboxedEnvironment(
            loader=DictLoader(templates),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._environment.globals["message"] = _message

    def render(self, name: str, /, **context: Any) -> tuple[Message, ...]:
        """Each `{% call message(role) %}` block is a message. Text with none is the user's."""
        try:
            text = self._environment.get_template(name).render(context)
        except TemplateNotFound as error:
            raise InputError(
                f"there is no template {error.name}: add it to the --prompts folder, or "
                "correct the name"
            ) from error
        except (TemplateError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
            line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
            raise InputError(f"template {name}{line}: {error}") from error
        blocks = _MESSAGE.findall(text)
        if blocks and _MESSAGE.sub("", text).strip():
            raise InputError(
                f"template {name} has text outside its message blocks: move it into one"
            )
        return tuple(Message(role, content.strip()) for role, content in blocks or [("user", text)])
