"""Checking what users pass to the public functions."""

import os
from collections.abc import Iterable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from tailfan.core.errors import InputError
from tailfan.core.files import check_writable, expanded
from tailfan.core.recipe import Recipe
from tailfan.recipes.catalogue import named
from tailfan.recipes.plain import read_recipe

PathLike = str | os.PathLike[str]
Models = str | Recipe | Sequence[str | Recipe]
Horizons = int | str | Iterable[int]
LONGEST_HORIZON = 500
MOST_HORIZONS = 64
_NEVER_PRICES = (".html", ".json", ".safetensors", ".toml")


class ReadKeywords(TypedDict, total=False):
    """How prices are read; see `ReadOptions`."""

    date_order: str | None
    decimal: str | None
    close: str | None
    exchange: str | None
    interval: str | None
    stamps: str | None
    extended_hours: bool
    repair: bool
    keep_zero_volume: bool


class FitKeywords(ReadKeywords, total=False):
    """What every function that fits takes. `outside` is the commands' `--with`."""

    seed: int
    outside: Any
    events: Any
    nmp: Any
    jobs: int | None
    scheduler: str | None
    limit: float | str | None


def listed(value: Any) -> list:
    """One thing or several, as a list."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def recipes(model: Models) -> list[Recipe]:
    """Recipes from names (which commas may separate), TOML files or `Recipe` values."""
    found: dict[str, Recipe] = {}
    for item in listed(model):
        for one in [item] if isinstance(item, Recipe) else filter(None, map(str.strip, str(item).split(","))):
            if isinstance(one, str):
                one = read_recipe(expanded(one)) if one.lower().endswith(".toml") else named(one.lower())
            if found.setdefault(one.name, one) != one:
                raise InputError(f"two different models are both named {one.name!r}")
    if not found:
        raise InputError("no model was named")
    return list(found.values())


def horizons(horizon: Horizons) -> tuple[int, ...]:
    """Increasing bar counts from a number, several, or text such as "1,5,20" or "1-13"."""
    wrong = InputError(f"--horizon {horizon!r} must be whole numbers of bars from 1 to {LONGEST_HORIZON}, as in 1,5,20")
    items: list = horizon.split(",") if isinstance(horizon, str) else [horizon] if np.isscalar(horizon) else [*horizon]  # type: ignore[misc]
    steps: set[int] = set()
    for item in items:
        ends = [end.strip() for end in item.split("-", 1)] if isinstance(item, str) else [item]
        if not all(
            end.isdecimal() and len(end) < 10 if isinstance(end, str) else isinstance(end, Integral) for end in ends
        ):
            raise wrong
        if not 1 <= int(ends[0]) <= int(ends[-1]) <= LONGEST_HORIZON:
            raise wrong
        steps.update(range(int(ends[0]), int(ends[-1]) + 1))
    if not 1 <= len(steps) <= MOST_HORIZONS:
        raise InputError(f"--horizon has {len(steps)} horizons, but a run takes from 1 to {MOST_HORIZONS}")
    return tuple(sorted(steps))


def date(value: Any, option: str = "--start") -> np.datetime64:
    """A date from year-first text or a date object. Other spellings could be read two ways."""
    try:
        moment = pd.to_datetime(str(value) if isinstance(value, Integral) else value, format="ISO8601")
        return np.datetime64(moment.as_unit("ns").date().isoformat())
    except (ValueError, TypeError, AttributeError):
        raise InputError(f"{option} {value!r} is not a date in the form 2015-01-31") from None


def whole(value: Any, option: str) -> int:
    """A plain integer, also from NumPy's."""
    if not isinstance(value, Integral):
        raise InputError(f"{option} {value!r} must be a whole number")
    return int(value)


def fraction(value: float | str, option: str) -> float:
    """A fraction between 0 and 1, from a number or text such as "10%"."""
    text = str(value).strip()
    try:
        number = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        number = np.nan
    if not 0 < number < 1:
        raise InputError(f"{option} {value!r} must be above 0 and below 100%, written as 10% or 0.1")
    return number


def output_file(path: PathLike | None, inputs: Iterable[Any]) -> Path | None:
    """A file to write, which must be neither a folder nor one of the inputs."""
    if path is None:
        return None
    check_writable(file := expanded(path))
    if file.is_dir():
        raise InputError(f"{file}: is a folder, but a file name is needed")
    real = file.resolve()
    # A source folder's files are inputs too, apart from the kinds that are never read as prices.
    holders = real.parents if real.exists() and real.suffix.lower() not in _NEVER_PRICES else ()
    for source in (os.path.realpath(expanded(one)) for one in inputs if isinstance(one, str | os.PathLike)):
        if Path(source) in (real, *holders):
            raise InputError(f"{file}: would overwrite another file of this run; choose another name")
    return file
