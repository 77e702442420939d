"""This machine's cores."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass

from tailfan.engine.jobs import Job, Outcome
from tailfan.engine.workers import Pending, Submit, Task, Threads

_WORTH_A_PROCESS = 400  # Jobs that repay the second or so that a process takes to start.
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
    """Threads, and for many single-symbol fits also processes: small fits spend their time in Python itself."""

    @contextmanager
    def open(self, jobs: int) -> Iterator[Submit]:
        with super().open(jobs) as in_threads:
            if self.count == 1 or jobs < _WORTH_A_PROCESS:
                yield in_threads
                return
            from loky import ProcessPoolExecutor

            single = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
            executor = ProcessPoolExecutor(self.count, initializer=_follow, initargs=(os.getpid(),), env=single)

            def submit(tasks: Sequence[Task]) -> list[Pending]:
                near = [index for index, (_, pool, state) in enumerate(tasks) if pool.member.pooled or state]
                pending = dict(zip(near, in_threads([tasks[index] for index in near]), strict=True))
                far = [index for index in range(len(tasks)) if index not in pending]
                for start in range(0, len(far), _BUNDLE):
                    indices = far[start : start + _BUNDLE]
                    bundle = executor.submit(_run_all, [tasks[index] for index in indices])
                    pending |= {index: Share(bundle, position) for position, index in enumerate(indices)}
                return [pending[index] for index in range(len(tasks))]

            try:
                yield submit
            finally:
                executor.shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""
    import signal
    import threading
    import time

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
