"""Checking the levels and budgets of a risk run."""

from typing import Any

import numpy as np

from tailfan.api import arguments
from tailfan.core.errors import InputError
from tailfan.exposure import measures
from tailfan.exposure.sizing import Budget


def levels(level: Any) -> tuple[float, ...]:
    found = {measures.ES_LEVEL, measures.VAR_LEVEL}
    for text in (part.strip() for item in arguments.listed(level) for part in str(item).split(",")):
        try:
            number = float(text.removesuffix("%"))
        except ValueError:
            number = np.nan
        found.add(number := round(number / 100 if number > 1 or text.endswith("%") else number, 6))
        if not 0.8 <= number <= 0.999:
            raise InputError(f"--level {text!r} must be from 80% to 99.9%, as in 95,99.9")
    return tuple(sorted(found))


def share(value: float | str, option: str) -> float:
    """A fraction that may also be the whole."""
    return 1.0 if str(value).strip() in ("1", "1.0", "100%") else arguments.fraction(value, option)


def budget(volatility: Any, shortfall: Any, cap: float | str | None, leverage: float, capital: float | None) -> Budget:
    if volatility is not None and shortfall is not None:
        raise InputError("give either --target-vol or --target-es, not both")
    for option, value in (("--leverage", leverage), ("--capital", 1 if capital is None else capital)):
        if not 0 < value < np.inf:
            raise InputError(f"{option} {value!r} must be above 0")
    most = None if cap is None else share(cap, "--cap")
    if shortfall is not None:
        return Budget("shortfall", arguments.fraction(shortfall, "--target-es"), most, leverage)
    amount = arguments.fraction(0.1 if volatility is None else volatility, "--target-vol")
    return Budget("volatility", amount, most, leverage)
