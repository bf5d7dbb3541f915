"""Both Batch APIs, for `servers.py`. A batch is answered when it is first asked about."""

import json
from datetime import UTC, datetime

from aiohttp import web

from tests.support.wire import Answer, error_body, whole_reply


class BatchService:
    def __init__(self, server):
        self._server, self._files = server, {}
        self.submitted = []  # a dict for each batch
        self.is_held = False  # while true, no batch ends
        self.expire_after = None  # the next batch to end answers this many requests
        self.cancels = False  # and it is cancelled there, rather than expired
        self.fail_with = None  # the next batch of OpenAI's fails validation with this (code, text)
        self.before_creation = self.after_creation = lambda request: None  # may give a response
        self.damage = lambda lines: lines  # of a file of results
        self.routes = [
            web.post("/v1/files", self._upload),
            web.get("/v1/files/{id}/content", self._download),
            web.get("/v1/messages/batches/{id}/results", self._download),
        ]
        for path in ("/v1/batches", "/v1/messages/batches"):
            self.routes += [
                web.post(path, self._create),
                web.get(path, self._list),
                web.get(path + "/{id}", self._retrieve),
            ]

    async def _upload(self, request):
        name = f"file-{len(self._files)}"
        self._files[name] = list(map(json.loads, (await request.post())["file"].file))
        return web.json_response({"id": name, "object": "file"})

    async def _download(self, request):
        rows = reversed(self._files[request.match_info["id"]])
        return web.Response(text="\n".join([*self.damage(list(map(json.dumps, rows))), ""]))

    async def _create(self, request):
        if (refusal := self.before_creation(request)) is not None:
            return refusal
        body = await request.json()
        rows = body.get("requests") or self._files[body["input_file_id"]]
        batch = {
            "id": f"batch-{len(self.submitted)}",
            "protocol": _protocol(request),
            "requests": {row["custom_id"]: row.get("body") or row["params"] for row in rows},
            "metadata": body.get("metadata"),
            "url": request.path_qs,
            "created": datetime.now(UTC),
            "status": "in_progress",
        }
        assert len(batch["requests"]) == len(rows), "custom_id must be unique"
        for row in rows if batch["protocol"] == "openai" else []:
            routes = {"input": "responses", "messages": "chat/completions", "prompt": "completions"}
            (route,) = (routes[field] for field in row["body"] if field in routes)
            assert row["url"] == body["endpoint"] == f"/v1/{route}"
        self.submitted.append(batch)
        lost = self.after_creation(request)
        return web.json_response(self._describe(batch)) if lost is None else lost

    async def _list(self, request):
        batches = [b for b in reversed(self.submitted) if b["protocol"] == _protocol(request)]
        return web.json_response({"data": list(map(self._describe, batches)), "has_more": False})

    async def _retrieve(self, request):
        batch = next((b for b in self.submitted if b["id"] == request.match_info["id"]), None)
        if batch is None:
            body = error_body(_protocol(request), "no such batch", "not_found_error")
            return web.json_response(body, status=404)
        if batch["status"] == "in_progress" and not self.is_held:
            await self._finish(batch, request)
        return web.json_response(self._describe(batch))

    async def _finish(self, batch, request):
        if self.fail_with:
            code, message = self.fail_with
            batch |= {"status": "failed", "errors": {"data": [{"code": code, "message": message}]}}
            self.fail_with = None
            return
        protocol, answered, self.expire_after = batch["protocol"], self.expire_after, None
        output, errors = [], []
        for index, (name, body) in enumerate(batch["requests"].items()):
            call = result = None
            if answered is None or index < answered:
                call, result = await self._server.answer(request, body)
            is_output = protocol == "anthropic" or isinstance(result, Answer)
            (output if is_output else errors).append(
                {"custom_id": name} | _result(protocol, call, result, self.cancels)
            )
        self._files |= {batch["id"]: output, f"{batch['id']}-errors": errors}
        batch["status"] = "completed" if answered is None else "expired"
        if self.cancels:  # what was never tried is then in no file of OpenAI's
            batch["status"], self._files[f"{batch['id']}-errors"] = "cancelled", []

    def _describe(self, batch):
        name, count, has_ended = (
            batch["id"],
            len(batch["requests"]),
            batch["status"] != "in_progress",
        )
        if batch["protocol"] == "anthropic":
            counts = dict.fromkeys(["processing", "succeeded", "errored", "canceled", "expired"], 0)
            return {
                "id": name,
                "created_at": batch["created"].isoformat(),
                "processing_status": "ended" if has_ended else "in_progress",
                "request_counts": counts | {"succeeded" if has_ended else "processing": count},
                "results_url": "http://127.0.0.1:1/elsewhere" if has_ended else None,
            }
        return {
            "id": name,
            "created_at": int(batch["created"].timestamp()),
            "status": batch["status"],
            "metadata": batch["metadata"],
            "errors": batch.get("errors"),
            "output_file_id": name if self._files.get(name) else None,
            "error_file_id": f"{name}-errors" if self._files.get(f"{name}-errors") else None,
        }


def _protocol(request):
    return "anthropic" if "messages" in request.path else "openai"


def _result(protocol, call, result, is_cancelled):
    if result is None:
        state = "canceled" if is_cancelled else "expired"
        expired = {"response": None, "error": {"code": "batch_expired", "message": "too late"}}
        return expired if protocol == "openai" else {"result": {"type": state}}
    is_answer = isinstance(result, Answer)
    body = (
        whole_reply(call, result)
        if is_answer
        else error_body(protocol, result.message, result.code)
    )
    if protocol == "openai":
        return {"response": {"status_code": 200 if is_answer else result.status, "body": body}}
    outcome = {"type": "succeeded", "message": body}
    return {"result": outcome if is_answer else {"type": "errored", "error": body}}
