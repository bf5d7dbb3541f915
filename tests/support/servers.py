"""A loopback server that speaks both providers' protocols, with replies and faults that you script.

with Server(solver("inorder")) as server:
    cli("run", "--task", "inorder", "--depth", 3, "--model", "gpt-4", env=server.env)
    assert len(server.calls) == 100
"""

import asyncio
import inspect
import time
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from threading import Thread

from aiohttp import web

from icl_harness.checking.styles import STYLES
from icl_harness.problems.task import load_task
from icl_harness.providers.services import SERVICES
from tests.support.batch_service import BatchService
from tests.support.wire import Answer, error_body, event, streamed_reply, whole_reply

KEY = "sk-loopback-0123456789"


@dataclass
class Call:
    protocol: str  # "openai" (Chat or Completions), "responses" or "anthropic"
    body: dict
    headers: dict  # names in lower case
    number: int  # of all calls, from 0
    url: str = ""  # its path and query
    repeat: int = 0  # how many earlier calls had this model and problem
    time: float = field(default_factory=time.monotonic)

    @property
    def model(self):
        return self.body["model"]

    @property
    def messages(self):
        if "prompt" in self.body:
            return [{"role": "user", "content": self.body["prompt"]}]
        return self.body.get("messages") or self.body["input"]

    @property
    def texts(self):
        contents = (message["content"] for message in self.messages)
        return [c if isinstance(c, str) else "".join(p["text"] for p in c) for c in contents]

    @property
    def prompt(self):
        return "\n".join(self.texts)

    @property
    def problem(self):
        return self.texts[-1].splitlines()[-1]

    @property
    def token_limit(self):
        names = ("max_tokens", "max_completion_tokens", "max_output_tokens")
        return next((self.body[name] for name in names if name in self.body), None)


@dataclass(frozen=True)
class Error:
    """An error in the protocol's own shape. With status 200, it comes in the body or the stream."""

    status: int
    message: str = "something went wrong"
    code: str = "api_error"
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Broken:
    """`drop` the connection, `stall`, `trickle`, `cut` cleanly, or send `html` or `empty`."""

    how: str


@dataclass(frozen=True)
class Raw:
    """A body as it is: JSON, or the bytes of a stream in the pieces that they are sent in."""

    body: object
    status: int = 200
    pause: float = 0  # seconds between pieces


def solver(task, style="trace", notation=None, symbols=None):
    """A script that gives the reference reply to every problem."""
    task = load_task(task)
    notation = task.notation(notation, symbols)
    solve = cache(lambda text: STYLES[style].reference(task.read_term(text, notation), notation))
    return lambda call: solve(call.problem)


class Server:
    """`script(call)`, which may be async, returns a text, `Answer`, `Error`, `Broken` or `Raw`."""

    def __init__(self, script, *, latency=0.0, models=("gpt-6-sol",), keeps_calls=True, routes=()):
        self.routes = routes  # any others, as aiohttp has them
        self.script, self.latency, self.models = script, latency, models
        self.calls, self.count, self._keeps_calls = [], 0, keeps_calls
        self.in_flight = self.most_in_flight = 0
        self.batches = BatchService(self)
        self._repeats = Counter()

    @property
    def env(self):
        """Points every prefix here. For --base-url, OpenAI's is `url + "/v1"`."""
        urls = {f"{prefix.upper()}_BASE_URL": f"{self.url}/v1" for prefix in SERVICES}
        keys = {f"{p.upper()}_API_KEY": KEY for p, row in SERVICES.items() if row.needs_key}
        return urls | keys | {"ANTHROPIC_BASE_URL": self.url}

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._loop.run_until_complete(self._start())
        self._thread = Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        app = web.Application(client_max_size=1 << 28)
        app.router.add_post("/{route:.*(completions|responses|v1/messages)}", self._complete)
        app.router.add_get("/v1/models", self._list_models)
        app.add_routes([*self.batches.routes, *self.routes])
        options = {"access_log": None, "handler_cancellation": True, "shutdown_timeout": 0.05}
        self._runner = web.AppRunner(app, **options)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _list_models(self, request):
        return web.json_response({"data": [{"id": name} for name in self.models]})

    async def answer(self, request, body):
        protocol = "responses" if "input" in body else "openai"
        protocol = "anthropic" if "/messages" in request.path else protocol
        headers = {name.lower(): value for name, value in request.headers.items()}
        call = Call(protocol, body, headers, self.count, request.path_qs)
        self.count += 1
        if self._keeps_calls:
            call.repeat = self._repeats[call.model, call.problem]
            self._repeats[call.model, call.problem] += 1
            self.calls.append(call)
        result = self.script(call)
        result = await result if inspect.isawaitable(result) else result
        return call, Answer(result) if isinstance(result, str) else result

    async def _complete(self, request):
        body = await request.json()
        assert ("input" in body) == request.path.endswith("/responses")
        assert ("messages" in body) == request.path.endswith(("/chat/completions", "/messages"))
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            call, result = await self.answer(request, body)
            if self.latency and not isinstance(result, Error):
                await asyncio.sleep(self.latency)
            return await _respond(request, call, result)
        finally:
            self.in_flight -= 1


async def _respond_raw(request, raw):
    if not isinstance(raw.body, tuple):
        return web.json_response(raw.body, status=raw.status)
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(request)
    for piece in raw.body:
        await response.write(piece)
        await asyncio.sleep(raw.pause)
    return response


async def _respond(request, call, result):
    if isinstance(result, Raw):
        return await _respond_raw(request, result)
    streams, how = call.body.get("stream"), getattr(result, "how", None)
    if isinstance(result, Error):
        error = error_body(call.protocol, result.message, result.code)
        if not (streams and result.status == 200):
            return web.json_response(error, status=result.status, headers=result.headers)
    if how in ("html", "empty"):
        return web.Response(text="<h1>Bad gateway</h1>" * (how == "html"), content_type="text/html")
    answer = result if isinstance(result, Answer) else Answer("= 1 2\n= 1")
    if streams:
        start, end = streamed_reply(call, answer)
        end = event(call.protocol, error) if isinstance(result, Error) else end
    elif how is None:
        return web.json_response(whole_reply(call, answer))
    else:
        start = b'{"id": "reply", '
    kind = "text/event-stream" if streams else "application/json"
    response = web.StreamResponse(headers={"content-type": kind})
    await response.prepare(request)
    await response.write(start if how else start + end)
    while how in ("stall", "trickle"):
        await asyncio.sleep(0.05)
        await response.write(b"\n" * (how == "trickle"))
    if how == "drop":
        request.transport.abort()
    return response
