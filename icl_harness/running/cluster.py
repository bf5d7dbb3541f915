"""Running functions, and the requests of local models, as Ray tasks."""

from __future__ import annotations

import asyncio
import os
import socket
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar
from unittest.mock import patch

from icl_harness.errors import InputError, needs_extra
from icl_harness.problems.cell import Cell
from icl_harness.providers import Connection, create_provider
from icl_harness.providers.base import FatalError, Provider, ProviderError, Request
from icl_harness.providers.huggingface import commits_in
from icl_harness.records import Reply
from icl_harness.running.plan import Plan

T = TypeVar("T")

LOCAL = "local"
_LOOPBACK = "127.0.0.1"
_LOCAL_MODELS = ("hf/", "checkpoint/")
_RETRIES = 3  # of a task whose worker died
_REQUESTS_A_TASK = 128


class Cluster:
    def __init__(self, ray: Any, device: str | None) -> None:
        self._ray = ray
        gpus = int(device != "cpu" and ray.cluster_resources().get("GPU", 0) >= 1)
        self._call = ray.remote(num_cpus=1, num_gpus=gpus, max_retries=_RETRIES)(_call)

    def _unwrap(self, outcome: T | Exception) -> T:
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def map(
        self, function: Callable[..., T], jobs: Sequence[Sequence[Any]]
    ) -> Iterator[tuple[int, T]]:
        """Each job's index and result, as they finish."""
        pending = {self._call.remote(Path.cwd(), function, job): i for i, job in enumerate(jobs)}
        while pending:
            (done,), _ = self._ray.wait(list(pending))
            with self._lost_workers():
                yield pending.pop(done), self._unwrap(self._ray.get(done))

    async def call(self, function: Callable[..., T], *job: Any) -> T:
        with self._lost_workers():
            outcome: T | Exception = await self._call.remote(Path.cwd(), function, job)
        return self._unwrap(outcome)

    @contextmanager
    def _lost_workers(self) -> Iterator[None]:
        try:
            yield
        except self._ray.exceptions.RayTaskError:
            raise  # a fault in the function itself, with its traceback
        except self._ray.exceptions.RayError as error:
            raise InputError(
                f"Ray lost a task for good ({type(error).__name__}): run the same command "
                "again, and it resumes"
            ) from error


def _call(folder: Path, function: Callable[..., T], job: Sequence[Any]) -> T | Exception:
    """On a worker. An error meant for the user travels as a value, so that Ray does not wrap it."""
    try:
        os.chdir(folder)  # relative paths mean what they do to the user
        return function(*job)
    except (InputError, OSError) as error:
        return error


@contextmanager
def connect(address: str, device: str | None = None) -> Iterator[Cluster]:
    """Join the cluster at `address`, or for `local` start one that keeps to this machine."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    is_here = address == LOCAL or host in (_LOOPBACK, "localhost")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if is_here:
        # Read on import, on every system. Without it, Ray swaps 127.0.0.1 for the address
        # that it finds by opening a socket toward a public DNS server.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    if not (host and port.isdecimal()) and address not in (LOCAL, "auto"):
        raise InputError(f"`{address}` is no Ray address: write HOST:PORT or auto, or give none")
    with needs_extra("ray", "--ray"):
        import ray

        # Ray has no public switch that keeps it from contacting outside addresses, so these
        # are private names, and `pyproject.toml` allows only the release that they were read in.
        from ray._private import ray_constants
        from ray._private.node import Node
    options: dict[str, Any] = {"logging_level": "ERROR", "log_to_driver": False}
    if is_here:
        ray_constants.ENABLE_RAY_CLUSTER = False  # in case Ray was imported before
        options["_node_ip_address"] = _LOOPBACK
    try:
        if address == LOCAL:
            # Even with the dashboard and usage statistics off, Ray starts the dashboard's process,
            # which asks three cloud metadata addresses where it is. Tasks do not need it.
            with patch.object(Node, "start_api_server"):
                ray.init(LOCAL, include_dashboard=False, **options)
        else:
            if host:  # Ray would go on trying for minutes
                socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
            ray.init(address, **options)
    except (OSError, ValueError, RuntimeError, OverflowError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot reach the Ray cluster `{address}`: {cause}") from error
    try:
        yield Cluster(ray, device)
    finally:
        ray.shutdown()


_Commits = tuple[tuple[str, str], ...]  # as in the notes of a reply


class _RemoteProvider(Provider):
    """Sends a local model's requests out in tasks. The replies are stored by the driver alone."""

    concurrency = 64 * _REQUESTS_A_TASK

    def __init__(self, local: Provider, cluster: Cluster, connection: Connection) -> None:
        self._local, self._cluster, self._connection = local, cluster, connection
        self.revision = local.revision
        self.continues_turns = local.continues_turns
        self.continues_thinking = local.continues_thinking
        self._filling: dict[Cell, tuple[list[Request], asyncio.Task[Any]]] = {}
        self._commits: dict[str, str] = {}

    def keep_weights(self, notes: Mapping[str, Any]) -> None:
        self._commits = self._commits or commits_in(notes)

    def token_limit(self, reference_tokens: int, cell: Cell) -> int:
        return self._local.token_limit(reference_tokens, cell)  # `--rules own` plans as it goes

    async def complete(self, request: Request) -> Reply:
        cell = request.cell
        if cell not in self._filling or len(self._filling[cell][0]) == _REQUESTS_A_TASK:
            batch: list[Request] = []
            self._filling[cell] = batch, asyncio.create_task(self._send(batch))
        batch, task = self._filling[cell]
        place = len(batch)
        batch.append(request)
        outcome: Reply | ProviderError = (await task)[place]
        if isinstance(outcome, ProviderError):
            raise outcome
        self.keep_weights(outcome.notes)
        if commits_in(outcome.notes) != self._commits:  # each worker looked the name up itself
            raise FatalError(f"Ray's workers loaded two commits of {cell.model}: run this again")
        return outcome

    async def _send(self, batch: list[Request]) -> list[Reply | ProviderError]:
        """Starts once every request that was ready has joined a batch."""
        self._filling.pop(batch[0].cell, None)
        commits = tuple(self._commits.items())
        try:
            return await self._cluster.call(_answer, batch, self._connection, commits)
        except (InputError, OSError) as error:
            raise FatalError(str(error)) from error


@lru_cache(maxsize=1)
def _opened(
    model: str, connection: Connection, commits: _Commits
) -> tuple[Provider, asyncio.Runner]:
    """A worker keeps its last model loaded."""
    provider, runner = create_provider(model, connection), asyncio.Runner()
    provider.keep_weights(dict(commits))
    runner.run(provider.open())
    return provider, runner


def _answer(
    requests: list[Request], connection: Connection, commits: _Commits
) -> list[Reply | ProviderError]:
    cell = requests[0].cell
    provider, runner = _opened(cell.model, connection, commits)
    if provider.revision != cell.revision:
        raise InputError(
            f"a Ray worker has other weights for {cell.model} than this machine: share "
            "its folder with all the workers"
        )

    async def ask(request: Request) -> Reply | ProviderError:
        try:
            return await provider.complete(request)
        except ProviderError as error:
            return error

    async def ask_all() -> list[Reply | ProviderError]:
        return await asyncio.gather(*map(ask, requests))

    return runner.run(ask_all())


@contextmanager
def on_cluster(plan: Plan, address: str | None) -> Iterator[None]:
    """Inside the block, the plan's local models answer through Ray. None changes nothing."""
    if address is None:
        yield
        return
    local = {m: p for m, p in plan.providers.items() if m.startswith(_LOCAL_MODELS)}
    if not local:
        raise InputError(
            "--ray is for hf/ and checkpoint/ models, and this run has none: leave out --ray"
        )
    with connect(address, plan.spec.device) as cluster:
        for model, provider in local.items():
            plan.providers[model] = _RemoteProvider(provider, cluster, plan.spec.connection(model))
        try:
            yield
        finally:
            plan.providers.update(local)
