"""A Dask cluster that the user has started. Its workers need tailfan installed, and no shared disk."""

import logging
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from tailfan.core.errors import FitError, InputError, extra
from tailfan.core.model import State
from tailfan.core.versions import fingerprint
from tailfan.engine.inputs import Pool
from tailfan.engine.jobs import Job, Outcome
from tailfan.engine.workers import Pending, Submit, Task, Workers

_PATIENCE = 4  # Seconds to wait for the scheduler to answer, and again for it to have a worker.
_GRACE = 20  # Seconds that a running cluster may be silent or have no workers, as while they restart.


def _run(code: str, job: Job, state: State | None, pool: Pool) -> Outcome:
    if fingerprint() != code:
        raise InputError("a worker has other versions of tailfan or its libraries, and would give other numbers")
    threadpool_limits(1)
    return job.run(pool, state)


@dataclass(frozen=True)
class _Remote:
    future: Any

    def result(self) -> Outcome:
        """Wait for as long as there are workers. Dask itself would wait for new ones for ever."""
        client, staffed, wait = self.future.client, time.monotonic(), 1
        while self.future.status != "error":
            with suppress(TimeoutError):
                return self.future.result(timeout=wait)
            # A finished job's worker may still die before its result is fetched, and a large result takes a while.
            wait = 2 * wait if self.future.done() else 1
            if client.status == "running" and client.sync(client.scheduler.ncores, callback_timeout=_GRACE):
                staffed = time.monotonic()
            elif time.monotonic() - staffed > _GRACE:
                raise TimeoutError
        return self.future.result()


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs tracebacks of a lost connection, which is reported here in one line."""
    logger = logging.getLogger("distributed.client")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(level)


class Cluster(Workers):
    """The scheduler at `address`. Each pool goes there once, as a task, so a dead worker's copy can be remade."""

    def __init__(self, address: str) -> None:
        self.address, self._width = address, 1
        with self._client():
            pass

    @property
    def width(self) -> int:
        return self._width

    @contextmanager
    def _client(self) -> Iterator[Any]:
        distributed, dask = extra("distributed", "cluster"), extra("dask", "cluster")
        with _quiet(), dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            try:
                client = distributed.Client(self.address, timeout=_PATIENCE, set_as_default=False)
            except (OSError, ValueError) as error:
                raise InputError(
                    f"no Dask scheduler answered at {self.address}: start one with `dask scheduler`"
                ) from error
            with client:
                try:
                    client.wait_for_workers(1, timeout=_PATIENCE)
                except TimeoutError:
                    raise InputError(
                        f"the scheduler has no workers: start one with `dask worker {self.address}`"
                    ) from None
                self._width = sum(client.nthreads().values())
                yield client

    @contextmanager
    def open(self, pools: Sequence[Pool]) -> Iterator[Submit]:
        import cloudpickle
        from distributed import KilledWorker

        with self._client() as client:
            sent: dict[Pool, Any] = {}

            def submit(tasks: Sequence[Task]) -> list[Pending]:
                for _, pool, _ in tasks:
                    if pool not in sent:
                        sent[pool] = client.submit(cloudpickle.loads, cloudpickle.dumps(pool), pure=False)
                calls = [(partial(_run, fingerprint(), job, state), sent[pool]) for job, pool, state in tasks]
                return [_Remote(client.submit(*call, pure=False)) for call in calls]

            try:
                yield submit
            except Exception as error:
                # A client that has lost its scheduler raises errors of many kinds.
                if client.status != "running" or isinstance(error, KilledWorker | CancelledError | OSError):
                    raise FitError(
                        f"the cluster at {self.address} lost its scheduler or its workers; restart them and run again"
                    ) from error
                raise
