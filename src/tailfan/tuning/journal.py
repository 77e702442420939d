"""Finished trials, a line of JSON each, so that a killed search can go on."""

import hashlib
import inspect
import json
import uuid
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd

from tailfan.core.errors import Failure, InputError
from tailfan.core.model import Part
from tailfan.core.recipe import Recipe
from tailfan.core.versions import fingerprint
from tailfan.tuning.validation import Losses, Validation


class Journal:
    """Each trial is filed under a hash of its code, data and settings, so no other search can pick it up by mistake.

    Lines are only ever added. With no `path`, trials are kept in memory alone.
    """

    def __init__(self, path: Path | None, validation: Validation) -> None:
        self.path, self._identity, self._known = path, _identity(validation), dict[str, Losses]()
        self._unique = uuid.uuid4().hex
        self._append("")
        for line in path.read_bytes().splitlines() if path else ():
            with suppress(ValueError, KeyError, TypeError):  # The kill came while it was being written.
                entry = json.loads(line)
                failures = tuple(Failure(**one) for one in entry["failures"])
                self._known[entry["key"]] = Losses(np.array(entry["totals"], float), entry["count"], failures)
        self._earlier = set(self._known)

    def _key(self, recipe: Recipe) -> str:
        return hashlib.sha256(repr((self._identity, recipe, self._sources(recipe))).encode()).hexdigest()

    def _sources(self, value: object) -> list[str]:
        """The code of users' own parts. Where it cannot be read, as in a notebook, no other search will match."""
        if isinstance(value, tuple):
            return [source for item in value for source in self._sources(item)]
        if not isinstance(value, Part):
            return []
        inner = self._sources(tuple(getattr(value, field.name) for field in fields(value)))  # type: ignore[arg-type]
        if type(value).__module__.startswith("tailfan."):
            return inner
        try:
            return [Path(inspect.getfile(type(value))).read_bytes().hex(), *inner]
        except (OSError, TypeError):
            return [self._unique]

    def __contains__(self, recipe: Recipe) -> bool:
        return self._key(recipe) in self._known

    def __getitem__(self, recipe: Recipe) -> Losses:
        return self._known[self._key(recipe)]

    def held(self, recipe: Recipe) -> bool:
        """Whether the trial was there before this search began."""
        return self._key(recipe) in self._earlier

    def keep(self, recipe: Recipe, losses: Losses) -> None:
        self._known[key := self._key(recipe)] = losses
        entry = {"key": key, "count": losses.count, "failures": list(map(vars, losses.failures))}
        self._append("\n" + json.dumps(entry | {"totals": losses.totals.tolist()}))

    def _append(self, text: str) -> None:
        if self.path is None:
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a+", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written: {error.strerror}") from error


def _identity(validation: Validation) -> str:
    settings = validation.horizons, str(validation.start), validation.refit, validation.seed
    digest = hashlib.sha256(repr((fingerprint(), settings)).encode())
    for bars in validation.panel:
        digest.update(repr((bars.symbol, bars.calendar.name, bars.size, bars.limit)).encode())
        columns = {field.name: getattr(bars, field.name) for field in fields(bars)}
        for name, column in (*columns.items(), *bars.outside.items(), *bars.events.items()):
            if isinstance(column, np.ndarray):
                digest.update(name.encode() + column.tobytes())
            elif isinstance(column, pd.DataFrame):
                digest.update(name.encode() + pd.util.hash_pandas_object(column).to_numpy().tobytes())
    return digest.hexdigest()
