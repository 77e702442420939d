"""Where jobs run, and where their fits are kept."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

from threadpoolctl import threadpool_limits

from tailfan.core.model import State
from tailfan.engine.inputs import Pool
from tailfan.engine.jobs import Job, Outcome

Task = tuple[Job, Pool, State | None]


class Pending(Protocol):
    def result(self) -> Outcome: ...


class Submit(Protocol):
    def __call__(self, tasks: Sequence[Task]) -> Sequence[Pending]: ...


class Workers(ABC):
    """Runs jobs. Where a job runs does not change its numbers."""

    @property
    @abstractmethod
    def width(self) -> int:
        """How many jobs can run at once."""

    @abstractmethod
    def open(self, pools: Sequence[Pool]) -> AbstractContextManager[Submit]:
        """Get ready to fit each of `pools` once. Leaving the context drops those that have not started."""


class Threads(Workers):
    """Threads in this process: by default one per core. The fits' numerical libraries let them run side by side."""

    def __init__(self, count: int | None = None) -> None:
        self.count = count or os.cpu_count() or 1

    @property
    def width(self) -> int:
        return self.count

    @contextmanager
    def open(self, pools: Sequence[Pool]) -> Iterator[Submit]:
        executor = ThreadPoolExecutor(self.count)
        try:
            # Most fits are slower on several BLAS threads, and their last digits would depend on how many.
            with threadpool_limits(1):
                yield lambda tasks: [executor.submit(Job.run, *task) for task in tasks]
        finally:
            executor.shutdown(wait=False, cancel_futures=True)


class Checkpoints(Protocol):
    """Fits that outlive the process, so that a killed run can go on."""

    def recall(self, job: Job, pool: Pool) -> State | None: ...

    def keep(self, job: Job, pool: Pool, state: State) -> None: ...
