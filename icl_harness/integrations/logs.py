"""The files of other tools, as the rows that `check` takes."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from icl_harness.errors import InputError, needs_extra
from icl_harness.providers.base import ProviderError
from icl_harness.providers.faults import error_in
from icl_harness.providers.openai_routes import CHAT, RESPONSES, is_null
from icl_harness.providers.routes import is_blank
from icl_harness.tables import Row, by_column_name, column_name, complete, rows_as_found

COLUMNS = ("input", "reply", "thinking", "finish_reason", "id", "task")

_INSPECT_JSON = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')
_OF_A_RUN = {"cell", "problem", "sample", "time"}
_MAP_THEM = "say which is which, as in --column input=question --column reply=response"


def read_columns(given: Iterable[str]) -> dict[str, str]:
    """The file's name for each of our columns that has another."""
    columns = {}
    for each in given:
        ours, _, theirs = map(column_name, each.partition("="))
        if ours not in COLUMNS or not theirs:
            raise InputError(
                f"--column takes one of {', '.join(COLUMNS)} and then the file's name for it, "
                f"as in input=question, not `{each}`"
            )
        columns[ours] = theirs
    return columns


def read_replies(
    path: Path, required: Sequence[str], columns: Mapping[str, str], requests: Path | None = None
) -> Iterator[Row]:
    """A column that is required or named, and in no row, is one error. So rows wait for it."""
    header = [columns.get(name, name) for name in required]
    waiting: list[Row] = []
    first, is_fit, unseen = None, False, set(columns.values())
    for found in _rows(path, header, requests):
        first = first or (found if found.cells else None)
        is_fit = is_fit or set(header) <= found.cells.keys()
        row = complete(found, header)
        renamed = {ours: row.cells[name] for ours, name in columns.items() if name in row.cells}
        unseen.difference_update(found.cells)
        cells = row.cells | renamed
        waiting.append(replace(row, cells=cells if is_fit else {"id": cells.get("id")}))
        if is_fit and not unseen:
            yield from waiting
            waiting.clear()
    if first and (unseen or not is_fit):
        raise InputError(_why_unfit(path, first.cells.keys(), sorted(unseen) if is_fit else header))
    yield from waiting


def _why_unfit(path: Path, keys: Collection[str], header: Sequence[str]) -> str:
    if _OF_A_RUN.issubset(keys):
        return f"{path} is a part of a run: give its folder to `icl-harness report {path.parent}`"
    if "custom_id" in keys and "reply" in keys and "input" in header:
        return f"{path} is a batch's output, which has no prompts: give --requests its input file"
    missing = " and ".join(f"`{name}`" for name in header if name not in keys)
    return f"{path}: no row has {missing} (found: {', '.join(list(keys)[:20])}): {_MAP_THEM}"


def _rows(path: Path, header: Collection[str], requests: Path | None) -> Iterator[Row]:
    if path.is_dir():
        raise InputError(f"{path} is a folder: give a file, or give a run to `icl-harness report`")
    if _is_inspect_log(path):
        with needs_extra("inspect", "a log of Inspect's"):
            from icl_harness.integrations.inspect import log_rows
        yield from log_rows(path)
        return
    prompts, only_filter = _prompts(requests) if requests else None, None
    for row in rows_as_found(path, header, _MAP_THEM, as_typed=True):
        cells = row.cells
        try:
            if "resps" in cells and "doc" in cells:
                # lm-eval writes each sample once for each filter.
                only_filter = only_filter or cells.get("filter")
                parts = _of_lm_eval(cells) if cells.get("filter") == only_filter else []
            elif "custom_id" in cells and isinstance(cells.get("response", 0), dict | None):
                parts = _of_batch(cells, prompts)
            else:
                parts = [cells]
        except (AttributeError, LookupError, TypeError, ValueError):
            row, parts = replace(row, fault="it is not as that tool writes a row"), [cells]
        for number, part in enumerate(parts, 1):
            numbered = {"id": f"{part['id']}.{number}"} if len(parts) > 1 else {}
            yield replace(row, cells=part | numbered)


def _is_inspect_log(path: Path) -> bool:
    if path.is_file() and path.suffix == ".json":
        with path.open("rb") as file:
            return bool(_INSPECT_JSON.match(file.read(200)))
    return path.suffix == ".eval"


def _of_lm_eval(cells: dict[str, Any]) -> list[dict[str, Any]]:
    """Its replies are taken before any filter, and its document's fields are columns too."""
    document, arguments = by_column_name(cells["doc"]), cells["arguments"]
    prompt = arguments["gen_args_0"]["arg_0"] if isinstance(arguments, dict) else arguments[0][0]
    if isinstance(prompt, list):  # the messages for an API, as JSON in a list of one
        prompt = json.loads(prompt[0]) if isinstance(prompt[0], str) else prompt
    shared = {"input": prompt, "target": cells.get("target")} | document | {"id": cells["doc_id"]}
    return [shared | {"reply": reply} for reply in chain.from_iterable(cells["resps"])]


def _of_batch(cells: dict[str, Any], prompts: Mapping[str, Any] | None) -> list[dict[str, Any]]:
    name, response = cells["custom_id"], cells["response"] or {}
    shared = cells | {"id": name}
    if prompts is not None and name in prompts:
        shared["input"] = prompts[name]
    if response.get("status_code", 200) != 200 or not (body := response.get("body")):
        return [shared | {"reply": None}]
    if "output" in body:
        return [shared | _reply_in(body)]
    return [shared | _reply_in(body | {"choices": [choice]}) for choice in body["choices"] or [{}]]


def _reply_in(body: dict[str, Any]) -> dict[str, Any]:
    with suppress(ProviderError):
        reply = (RESPONSES if "output" in body else CHAT).read(body)
        if not (
            error_in(body) or is_blank(reply) or ("output" not in body and is_null(body, reply))
        ):
            return {"reply": reply.text, "thinking": reply.thinking, "finish_reason": reply.finish}
    return {"reply": None}


def _prompts(requests: Path) -> dict[str, Any]:
    prompts = {}
    for row in rows_as_found(requests, ["custom_id", "body"]):
        body = row.cells.get("body")
        if not isinstance(body, dict) or not isinstance(row.cells.get("custom_id"), str):
            raise InputError(f"{requests}, {row.where}: a batch's request has custom_id and body")
        prompts[row.cells["custom_id"]] = body.get("messages") or body.get("input")
    return prompts
