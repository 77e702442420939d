"""Batching the networks' fits on a GPU."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec

from tailfan.engine.inputs import Pool
from tailfan.engine.jobs import Outcome
from tailfan.engine.workers import Pending, Submit, Task

WIDEST = 128


def present() -> bool:
    """Whether JAX has an accelerator. Without a plug-in for one, JAX is not even loaded."""
    if find_spec("jax_plugins") is None:
        return False
    import jax

    return jax.default_backend() != "cpu"


@contextmanager
def batched(pools: Sequence[Pool], others: Submit) -> Iterator[Submit]:
    """Train each network's jobs (seeds, folds and symbols) together, and leave the rest to `others`."""
    from tailfan.models.neural.batching import Lanes

    counts = Counter(pool.member.model for pool in pools if pool.member.model.accelerated)
    lanes = {model: Lanes(min(count, WIDEST)) for model, count in counts.items() if count > 1}
    executors = {model: ThreadPoolExecutor(own.width) for model, own in lanes.items()}

    def run(task: Task) -> Outcome:
        job, pool, state = task
        with lanes[pool.member.model].joined():
            return job.run(pool, state)

    def submit(tasks: Sequence[Task]) -> list[Pending]:
        models = [pool.member.model for _, pool, _ in tasks]
        rest = iter(others([task for task, model in zip(tasks, models, strict=True) if model not in lanes]))
        started: dict[int, Future] = {
            i: executors[model].submit(run, tasks[i]) for i, model in enumerate(models) if model in lanes
        }
        return [started[index] if index in started else next(rest) for index in range(len(tasks))]

    try:
        yield submit
    finally:
        for executor in executors.values():
            executor.shutdown(wait=False, cancel_futures=True)
