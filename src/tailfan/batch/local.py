"""This machine's cores."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from tailfan.batch import accelerator
from tailfan.core.errors import FitError
from tailfan.core.model import Model, State
from tailfan.engine.inputs import Pool
from tailfan.engine.jobs import Job, Outcome
from tailfan.engine.workers import Pending, Submit, Task, Threads

_WORTH_A_PROCESS = 400  # Jobs that repay the second or so that a process takes to start.
_WORTH_SENDING = 0.006  # Seconds.
_BUNDLE = 25


@dataclass(frozen=True)
class Share:
    """One job's part of a bundle's result."""

    bundle: Future
    position: int

    def result(self) -> Outcome:
        return self.bundle.result()[self.position]


def _run_all(tasks: Sequence[Task]) -> list[Outcome]:
    return [Job.run(*task) for task in tasks]


class Local(Threads):
    """Threads; processes too for many single-symbol fits, which spend their time in Python itself; and any GPU."""

    _batching = False

    @property
    def width(self) -> int:
        return accelerator.WIDEST if self._batching else self.count

    @contextmanager
    def open(self, pools: Sequence[Pool]) -> Iterator[Submit]:
        self._batching = any(pool.member.model.accelerated for pool in pools) and accelerator.present()
        with ExitStack() as stack:
            submit = stack.enter_context(super().open(pools))
            if self.count > 1 and len(pools) >= _WORTH_A_PROCESS:
                submit = stack.enter_context(_processes(self.count, submit))
            yield stack.enter_context(accelerator.batched(pools, submit)) if self._batching else submit


@contextmanager
def _processes(count: int, in_threads: Submit) -> Iterator[Submit]:
    from loky import ProcessPoolExecutor

    _start_tracker()
    single = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    executor = ProcessPoolExecutor(count, initializer=_follow, initargs=(os.getpid(),), env=single)

    slow: dict[Model, bool] = {}

    def worth_sending(job: Job, pool: Pool, state: State | None) -> bool:
        """A fit is sent if one like it, tried here, took longer than sending does."""
        if pool.member.pooled or state:
            return False
        if pool.member.model not in slow:
            start = time.thread_time()
            job.run(pool)
            slow[pool.member.model] = time.thread_time() - start > _WORTH_SENDING
        return slow[pool.member.model]

    def submit(tasks: Sequence[Task]) -> list[Pending]:
        near = [index for index, task in enumerate(tasks) if not worth_sending(*task)]
        pending = dict(zip(near, in_threads([tasks[index] for index in near]), strict=True))
        far = [index for index in range(len(tasks)) if index not in pending]
        for start in range(0, len(far), _BUNDLE):
            indices = far[start : start + _BUNDLE]
            bundle = executor.submit(_run_all, [tasks[index] for index in indices])
            pending |= {index: Share(bundle, position) for position, index in enumerate(indices)}
        return [pending[index] for index in range(len(tasks))]

    try:
        yield submit
    except BrokenExecutor as error:
        raise FitError("a worker process was killed, perhaps for memory; run again, with fewer --jobs") from error
    finally:
        executor.shutdown(kill_workers=True)


def _start_tracker() -> None:
    """Start the process that tidies up after a killed run, without its warning that it has done so."""
    from loky.backend import resource_tracker

    sys.warnoptions.append("ignore::UserWarning:loky.backend.resource_tracker")
    try:
        resource_tracker.ensure_running()
    finally:
        sys.warnoptions.pop()


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""
    import signal
    import threading

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
