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
from icl_harness.integrations.columns import Field
from icl_harness.problems.cell import digest
from icl_harness.providers.base import ProviderError
from icl_harness.providers.faults import error_in
from icl_harness.providers.openai_routes import CHAT, RESPONSES, is_null
from icl_harness.providers.routes import is_blank
from icl_harness.tables import Row, by_column_name, rows_as_found

WHOLE_PROMPT = "whole prompt"  # a log's own record of it. No column's name has a space

_INSPECT_JSON = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')
_OF_A_RUN = {"cell", "problem", "sample", "time"}
_OF_A_SAMPLE = ("reply", "thinking", "finish_reason")


def read_replies(
    path: Path, required: Sequence[str], columns: Mapping[str, Field], requests: Path | None = None
) -> Iterator[Row]:
    """A column that is required or named, and in no row, is one error. So rows wait for it."""
    fields = {name: Field(name) for name in required} | dict(columns)
    header = {name: fields[name].flat_name for name in required}
    waiting: list[Row] = []
    first, is_fit, unseen = None, False, set(columns)
    for row in _rows(path, header, requests):
        found = _values(row.cells, fields)
        lacking = {name: fields[name].path for name in required if name not in found}
        if first is None and row.cells:
            first = (row.cells.keys(), lacking)
        is_fit = is_fit or not lacking
        unseen.difference_update(found)
        fault = row.fault or (f"it has no `{next(iter(lacking.values()))}`" if lacking else None)
        cells = {name: cell for name, cell in row.cells.items() if name not in fields} | found
        cells = cells if is_fit else {"id": cells.get("id")}
        waiting += _samples(Row(row.where, cells, fault))
        if is_fit and not unseen:
            yield from waiting
            waiting.clear()
    if first and (unseen or not is_fit):
        keys, lacking = first
        named = {name: fields[name].path for name in sorted(unseen)}
        raise InputError(_why_unfit(path, keys, named if is_fit else lacking))
    yield from waiting


def _values(cells: Mapping[str, Any], fields: Mapping[str, Field]) -> dict[str, Any]:
    found = {}
    for ours, field in fields.items():
        with suppress(LookupError):
            found[ours] = field.value_in(cells)
    return found


def _samples(row: Row) -> list[Row]:
    """A list of texts as the reply is several samples. Their other columns may be lists too."""
    replies = row.cells.get("reply")
    if not isinstance(replies, list) or any(isinstance(reply, dict) for reply in replies):
        return [row]
    lists = {n: row.cells[n] for n in _OF_A_SAMPLE if isinstance(row.cells.get(n), list)}
    if any(len(values) not in (0, len(replies)) for values in lists.values()):
        return [replace(row, fault=f"its lists differ in length: {', '.join(lists)}")]
    parts = [
        row.cells | {name: values[index] if values else None for name, values in lists.items()}
        for index in range(len(replies) or 1)
    ]
    return _numbered(row, parts)


def _numbered(row: Row, parts: Sequence[dict[str, Any]]) -> list[Row]:
    """The samples of a row with the id 7 are 7.1, 7.2 and so on."""
    if len(parts) > 1 and parts[0].get("id") is not None:
        parts = [part | {"id": f"{part['id']}.{number}"} for number, part in enumerate(parts, 1)]
    return [replace(row, cells=part) for part in parts]


def _why_unfit(path: Path, keys: Collection[str], lacking: Mapping[str, str]) -> str:
    """`lacking` has the name that was looked for, by our name for the column."""
    if _OF_A_RUN.issubset(keys):
        return f"{path} is a part of a run: give its folder to `icl-harness report {path.parent}`"
    if "custom_id" in keys and "reply" in keys and "input" in lacking:
        return f"{path} is a batch's output, which has no prompts: give --requests its input file"
    missing = " and ".join(f"`{name}`" for name in lacking.values())
    found = ", ".join(list(keys)[:20])
    return f"{path}: no row has {missing} (found: {found}): {_map_them(lacking)}"


def _map_them(ours: Iterable[str]) -> str:
    flags = " ".join(f"--column {name}=NAME" for name in ours)
    return f"give {flags}, where NAME is the column's name in your file"


def _rows(path: Path, header: Mapping[str, str], requests: Path | None) -> Iterator[Row]:
    if path.is_dir():
        raise InputError(f"{path} is a folder: give a file, or give a run to `icl-harness report`")
    if _is_inspect_log(path):
        with needs_extra("inspect", "a log of Inspect's"):
            from icl_harness.integrations.inspect import log_rows
        yield from log_rows(path)
        return
    prompts, filters = _prompts(requests) if requests else None, dict[str, Any]()

    def fix(missing: Collection[str]) -> str:
        return _map_them(ours for ours, theirs in header.items() if theirs in missing)

    for row in rows_as_found(path, header.values(), fix, as_typed=True):
        cells = row.cells
        try:
            if "resps" in cells and "doc" in cells:
                parts = [] if _is_repeat(cells, filters) else [_of_lm_eval(cells)]
            elif "custom_id" in cells and isinstance(cells.get("response", 0), dict | None):
                parts = _of_batch(cells, prompts)
            else:
                parts = [cells]
        except (AttributeError, LookupError, TypeError, ValueError):
            row, parts = replace(row, fault="it is not as that tool writes a row"), [cells]
        yield from _numbered(row, parts)


def _is_inspect_log(path: Path) -> bool:
    if path.is_file() and path.suffix == ".json":
        with path.open("rb") as file:
            return bool(_INSPECT_JSON.match(file.read(200)))
    return path.suffix == ".eval"


def _is_repeat(cells: dict[str, Any], filters: dict[str, Any]) -> bool:
    """lm-eval writes each sample once for each filter, and does not always name the filter."""
    sample = digest([cells["doc_id"], cells["arguments"], cells["resps"]], 32)
    if sample not in filters:
        filters[sample] = cells.get("filter")
        return False
    return cells.get("filter") is None or cells["filter"] != filters[sample]


def _of_lm_eval(cells: dict[str, Any]) -> dict[str, Any]:
    """Its replies are taken before any filter, and its document's fields are columns too."""
    document, arguments = by_column_name(cells["doc"]), cells["arguments"]
    prompt = arguments["gen_args_0"]["arg_0"] if isinstance(arguments, dict) else arguments[0][0]
    if isinstance(prompt, list):  # the messages for an API, as JSON in a list of one
        prompt = json.loads(prompt[0]) if isinstance(prompt[0], str) else prompt
    replies = list(chain.from_iterable(cells["resps"]))
    own = {"id": cells["doc_id"], "doc": cells["doc"], "reply": replies, WHOLE_PROMPT: prompt}
    return {"input": prompt, "target": cells.get("target")} | document | own


def _of_batch(cells: dict[str, Any], prompts: Mapping[str, Any] | None) -> list[dict[str, Any]]:
    name, response = cells["custom_id"], cells["response"] or {}
    shared = cells | {"id": name}
    if prompts is not None and name in prompts:
        shared |= prompts[name]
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
            raise InputError(
                f"{requests}, {row.where}: a batch's request has custom_id and body, and this "
                "lacks them. Give --requests the file that was uploaded for the batch"
            )
        prompts[row.cells["custom_id"]] = {
            "input": body.get("messages") or body.get("input"),
            "model": body.get("model"),
        }
    return prompts
