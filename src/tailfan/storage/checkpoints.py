"""A running backtest's finished fits, kept so that it can go on after a kill."""

import hashlib
import inspect
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from tailfan.core.errors import InputError
from tailfan.core.model import State
from tailfan.core.versions import fingerprint
from tailfan.engine.inputs import Pool
from tailfan.engine.jobs import Job
from tailfan.storage import tensors


class CheckpointFolder:
    """Each fit is filed under a hash of its code, settings and data, so no other run can pick it up by mistake."""

    def __init__(self, out: Path) -> None:
        self.folder, self.recalled = out.resolve() / ".tailfan-resume", 0
        self._present = {path.name for path in self.folder.glob("*.fit")}
        self._pools = WeakKeyDictionary[Pool, str | None]()

    def _path(self, job: Job, pool: Pool) -> Path | None:
        if pool not in self._pools:
            self._pools[pool] = _identity(pool)
        identity = self._pools[pool]
        return self.folder / f"{identity}-{job.cutoff}-{job.fit_seed}.fit" if identity else None

    def recall(self, job: Job, pool: Pool) -> State | None:
        if not self._present or not (path := self._path(job, pool)) or path.name not in self._present:
            return None
        try:
            arrays, manifest = tensors.unpack(path, newest=1)
        except InputError:
            return None  # The kill came while it was being written.
        self.recalled += 1
        return State(arrays, manifest["diagnostics"])

    def keep(self, job: Job, pool: Pool, state: State) -> None:
        if path := self._path(job, pool):
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
                path.write_bytes(tensors.pack(state.arrays, {"format": 1, "diagnostics": dict(state.diagnostics)}))
            except OSError as error:
                raise InputError(f"{self.folder}: cannot be written: {error.strerror}") from error

    def clear(self) -> None:
        """Remove the fits, and what a spool has left among them."""
        for path in (*self.folder.glob("*.fit"), *self.folder.glob("*.spool")):
            path.unlink(missing_ok=True)
        with suppress(OSError):
            self.folder.rmdir()


def _identity(pool: Pool) -> str | None:
    """None for a model whose source cannot be read, as in a notebook: a change to it could not be seen."""
    try:
        source = Path(inspect.getfile(type(pool.member.model))).read_bytes()
    except (OSError, TypeError):
        return None
    digest = hashlib.sha256(source + repr((fingerprint(), pool.member, pool.horizons, pool.names)).encode())
    for one in pool.inputs:
        digest.update(repr((one.symbol, one.trainable)).encode())
        for array in (one.times.view(np.int64), one.features, one.labels, one.censored):
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]
