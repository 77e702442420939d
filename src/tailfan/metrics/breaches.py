"""Tests of value at risk (99%) and expected shortfall (97.5%), for a long position and for a short one."""

from collections.abc import Mapping

import numpy as np
from scipy.special import bdtr, bdtrc, chdtrc, gammaincc, xlogy

SIDES = {"long": 1, "short": -1}
RATE, SHORTFALL_RATE = 0.01, 0.025
FEWEST = 20  # Outcomes that a test needs.
BASEL_DAYS, _BASEL_FEWEST = 250, 100


def _likelihood(breaches: float, count: float, rate: float | None = None) -> float:
    rate = breaches / max(count, 1) if rate is None else rate
    return xlogy(breaches, rate) + xlogy(count - breaches, 1 - rate)


def _coverage_ratio(breached: np.ndarray, rate: float) -> float:
    breaches, count = int(breached.sum()), len(breached)
    return max(0.0, 2 * (_likelihood(breaches, count) - _likelihood(breaches, count, rate)))


def kupiec(breached: np.ndarray, rate: float = RATE) -> float:
    """The p-value of Kupiec's (1995) test that breaches are as frequent as promised."""
    return float(chdtrc(1, _coverage_ratio(breached, rate)))


def christoffersen(breached: np.ndarray, rate: float = RATE) -> float:
    """The p-value of Christoffersen's (1998) test that they are also no likelier right after another."""
    before, after = breached[:-1], breached[1:]
    apart = sum(_likelihood(int(part.sum()), len(part)) for part in (after[before], after[~before]))
    independence = max(0.0, 2 * (apart - _likelihood(int(after.sum()), len(after))))
    return float(chdtrc(2, _coverage_ratio(breached, rate) + independence))


def acerbi_szekely(loss: np.ndarray, var: np.ndarray, es: np.ndarray, spread: np.ndarray) -> tuple[float, float]:
    """Acerbi and Székely's (2014) Z2 = 1 - mean(loss / es, where loss > var) / 2.5%, and its one-sided p-value.

    Z2 is negative when the shortfall was understated. Under a correct forecast the number of breaches is binomial,
    and each adds var / es plus an excess whose mean and variance the forecast gives (`spread` is the deviation of
    losses beyond `var`). Taking the excesses as gamma gives the p-value without simulation.
    """
    if not (es > 0).all():
        return np.nan, np.nan
    count, total = len(loss), float((loss / es)[loss > var].sum())
    expected, floor = count * SHORTFALL_RATE, min(float((var / es).mean()), 1 - 1e-6)
    scale = max(float(((spread / es) ** 2).mean()), 1e-12) / (1 - floor)
    breaches = np.arange(1, min(count, int(expected + 12 * np.sqrt(expected) + 20)) + 1)
    at_least = bdtrc(breaches - 1, count, SHORTFALL_RATE)
    beyond = gammaincc(breaches * (1 - floor) / scale, np.maximum(total - breaches * floor, 0) / scale)
    return 1 - total / expected, float(-np.diff(at_least, append=0) @ beyond) if total > 0 else 1.0


def traffic_light(breaches: int, days: int) -> str:
    """The Basel Committee's zone: of 250 days, up to 4 breaches are green, and from 10 they are red."""
    probability = bdtr(breaches, days, RATE)
    return "green" if probability < 0.95 else "yellow" if probability < 0.9999 else "red"


def chance_not_green(days: int) -> float:
    """How often a correct value at risk leaves the green zone."""
    below = bdtr(np.arange(days + 1), days, RATE)
    return float(1 - below[below < 0.95].max(initial=0))


def is_daily(origins: np.ndarray) -> bool:
    return len(origins) > 1 and bool(np.median(np.diff(origins[-BASEL_DAYS:])) == np.timedelta64(1, "D"))


def examine(columns: Mapping[str, np.ndarray], daily: bool) -> dict[str, float | str]:
    """Every test in both tails, on outcomes that do not overlap. `daily` outcomes also get the traffic light.

    `columns` are "return" and, ending in each side's name, "var_99", "var_975", "es_975" and "es_spread".
    """
    count = len(columns["return"])
    made: dict[str, float | str] = {"var_n": count}
    for name, side in SIDES.items():
        loss = -side * columns["return"]
        breached = loss > columns[f"var_99_{name}"]
        tails = (columns[f"{figure}_{name}"] for figure in ("var_975", "es_975", "es_spread"))
        tests = (kupiec(breached), christoffersen(breached), *acerbi_szekely(loss, *tails))
        made[f"breaches_{name}"] = int(breached.sum())
        for test, value in zip(("kupiec_p", "christoffersen_p", "shortfall_z", "shortfall_p"), tests, strict=True):
            made[f"{test}_{name}"] = value if count >= FEWEST else np.nan
        year = breached[-BASEL_DAYS:]
        lit = daily and count >= _BASEL_FEWEST
        made[f"basel_{name}"] = traffic_light(int(year.sum()), len(year)) if lit else np.nan
    return made
