"""A Dask cluster that the user has started. Its workers need tailfan installed, and no shared disk."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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


def _run(code: str, job: Job, state: State | None, pool: Pool) -> Outcome:
    if fingerprint() != code:
        raise InputError("a worker has other versions of tailfan or its libraries, and would give other numbers")
    threadpool_limits(1)
    return job.run(pool, state)


@dataclass(frozen=True)
class _Remote:
    future: Any
    address: str

    def result(self) -> Outcome:
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        try:
            return self.future.result()
        except (KilledWorker, CancelledError, OSError) as error:
            raise FitError(f"the cluster at {self.address} lost a job ({type(error).__name__}); run again") from error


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
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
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

        with self._client() as client:
            sent: dict[Pool, Any] = {}

            def submit(tasks: Sequence[Task]) -> list[Pending]:
                for _, pool, _ in tasks:
                    if pool not in sent:
                        sent[pool] = client.submit(cloudpickle.loads, cloudpickle.dumps(pool), pure=False)
                calls = [(partial(_run, fingerprint(), job, state), sent[pool]) for job, pool, state in tasks]
                return [_Remote(client.submit(*call, pure=False), self.address) for call in calls]

            yield submit
