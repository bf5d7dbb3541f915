"""Local Hugging Face models. Requests that wait together are decoded together."""

import asyncio
import gc
import json
import re
import signal
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from icl_harness.errors import InputError, needs_extra
from icl_harness.problems.cell import Cell, digest
from icl_harness.providers import Connection
from icl_harness.providers.base import FatalError, Provider, ProviderError, Request
from icl_harness.records import Reply

if TYPE_CHECKING:
    from icl_harness.providers.local.model import Job, LocalModel

COMMIT, BASE_COMMIT = (
    "commit",
    "base_commit",
)  # notes on a reply; the second is of an adapter's base

_COMMIT_HASH = re.compile(r"[0-9a-f]{40}")
_GATHER_SECONDS = 0.01
# One for all local models: each batch wants the whole device, so they take turns.
_DECODER = ThreadPoolExecutor(max_workers=1)


class HuggingFaceProvider(Provider):
    concurrency = 128
    continues_turns = continues_thinking = True
    model: "LocalModel"

    def __init__(self, name: str, device: str | None) -> None:
        self.name, self._wanted = _name_and_revision(name)
        self.device = device
        is_commit = self._wanted is not None and _COMMIT_HASH.fullmatch(self._wanted)
        self.revision = self._wanted if is_commit else _folder_revision(Path(self.name))
        self._pinned: dict[str, str] = {}
        self._waiting: dict[Job, asyncio.Future[Reply]] = {}
        self._batch: list[Job] = []
        self._batch_limit: int | None = None
        self._worker: asyncio.Task[None] | None = None

    def token_limit(self, reference_tokens: int, cell: Cell) -> int:
        # Tight, because a reply that never ends takes all of it. One that thinks is given more.
        return 2 * reference_tokens + 64

    def check(self, cell: Cell) -> None:
        for name, value in cell.request_params.items():
            if name != "top_k" or type(value) is not int or value < 1:
                raise InputError(
                    "a local model takes no --param but top_k=N, with N of 1 or more: drop "
                    f"`{name}`. If it is meant for another model, name that model, as in --param "
                    "MODEL=KEY=JSON"
                )

    def keep_weights(self, notes: Mapping[str, Any]) -> None:
        self._pinned = self._pinned or commits_in(notes)

    async def open(self) -> None:
        with _interruptible():
            with needs_extra("local", "a Hugging Face model"):
                from icl_harness.providers.local.loading import load
                from icl_harness.providers.local.model import LocalModel
            gc.collect()  # a closed model is in a cycle with its hooks, and may fill the device
            loaded = load(self.name, self._wanted, self._pinned, self.device)
            self.model = LocalModel(self.name, loaded)
            self._pinned = self.model.commits

    async def close(self) -> None:
        for reply in self._waiting.values():
            reply.cancel()
        if self._worker is not None:
            await asyncio.wait([self._worker])
            self._worker = None
        vars(self).pop("model", None)

    async def complete(self, request: Request) -> Reply:
        model = self.model
        job = model.prepare(request)
        self._waiting[job] = asyncio.get_running_loop().create_future()
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        try:
            return await self._waiting[job]
        finally:
            del self._waiting[job]
            if self._waiting.keys().isdisjoint(self._batch):
                model.abandoned.set()

    async def _work(self) -> None:
        loop = asyncio.get_running_loop()

        def deliver(job: "Job", reply: Reply) -> None:
            loop.call_soon_threadsafe(self._settle, job, reply)

        while batch := await self._gather():
            self._batch = batch
            self.model.abandoned.clear()
            try:
                fitted = await loop.run_in_executor(_DECODER, self.model.answer, batch, deliver)
            except Exception as error:  # a model's code can raise anything, and would do so again
                cause = str(error).partition("\n")[0] or type(error).__name__
                for job in list(self._waiting):
                    self._settle(job, FatalError(f"hf/{self.name} failed: {cause}"))
                continue
            if not fitted and len(batch) > 1:
                self._batch_limit = len(batch) // 2  # the unfinished start again, from their seeds
            elif not fitted:
                cause = "out of memory, even alone in a batch: lower --shots or --max-tokens"
                self._settle(batch[0], ProviderError(cause))

    async def _gather(self) -> list["Job"]:
        """Wait until requests stop arriving, then take those that can join the oldest."""
        count = -1
        while count != len(self._waiting):
            count = len(self._waiting)
            await asyncio.sleep(_GATHER_SECONDS)
        jobs = [job for job, reply in self._waiting.items() if not reply.done()]
        return [job for job in jobs if self.model.batchable(job, jobs[0])][: self._batch_limit]

    def _settle(self, job: "Job", outcome: Reply | ProviderError) -> None:
        reply = self._waiting.get(job)
        if reply is None or reply.done():
            return
        if isinstance(outcome, Reply):
            reply.set_result(outcome)
        else:
            reply.set_exception(outcome)


@contextmanager
def _interruptible() -> Iterator[None]:
    """asyncio holds Ctrl-C back until the next `await`, which a download may keep for minutes."""
    in_main = threading.current_thread() is threading.main_thread()
    with ExitStack() as restore:
        for number in (signal.SIGINT, signal.SIGTERM):
            if in_main and callable(signal.getsignal(number)):
                handler = signal.signal(number, signal.default_int_handler)
                restore.callback(signal.signal, number, handler)
        yield


def commits_in(notes: Mapping[str, Any]) -> dict[str, str]:
    return {note: str(notes[note]) for note in (COMMIT, BASE_COMMIT) if note in notes}


def _name_and_revision(given: str) -> tuple[str, str | None]:
    """`ORG/NAME@REVISION` names a branch, a tag or a commit. A folder's name may hold an @."""
    given = str(Path(given).expanduser()) if given.startswith("~/") else given
    name, has_revision, revision = given.partition("@")
    if not has_revision or Path(given).is_dir():
        return given, None
    if Path(name).is_dir():
        raise InputError(f"hf/{name} is a folder, which has no revisions: drop `@{revision}`")
    if not revision:
        raise InputError(f"hf/{given} names no revision: add a branch, a tag or a commit")
    return name, revision


def _folder_revision(folder: Path) -> str | None:
    """Changes when a folder's files do, so that new weights never reuse old replies."""
    if not folder.is_dir():
        return None
    files = _files_in(folder)
    with suppress(OSError, ValueError, KeyError, TypeError):  # it holds no adapter
        base = json.loads((folder / "adapter_config.json").read_bytes())["base_model_name_or_path"]
        is_apart = "config.json" not in files and base and Path(base).is_dir()
        return digest({"adapter": files, "base": _files_in(Path(base)) if is_apart else None})
    return digest(files)


def _files_in(folder: Path) -> dict[str, tuple[int, int]]:
    files = {path.name: path.stat() for path in folder.iterdir() if path.is_file()}
    return {name: (file.st_size, file.st_mtime_ns) for name, file in files.items()}


def create(name: str, connection: Connection) -> Provider:
    return HuggingFaceProvider(name, connection.device)
