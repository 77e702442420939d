"""The study's tables of errors, for one symbol. Errors are of log returns and of volatilities, as fractions."""

import numpy as np
import pandas as pd
from numpy.polynomial import Polynomial

from tailfan.api.intraday.trial import TARGETS, Trial
from tailfan.core.forecast import ahead
from tailfan.metrics import intraday


def metrics(trial: Trial) -> pd.DataFrame:
    """A row for each quantity, model and lead."""
    sizes = {quantity: trial.normaliser(quantity) for quantity in TARGETS}
    return pd.DataFrame(
        {"model": model, "quantity": quantity, **figures}
        for (quantity, model), scored in trial.models.items()
        for figures in intraday.by_lead(scored, sizes[quantity])
    )


def _per_hour(trial: Trial) -> int:
    """The bars in an hour; 0 if they do not fit into one."""
    assert trial.bars.interval is not None
    count, rest = divmod(np.timedelta64(1, "h"), trial.bars.interval)
    return 0 if rest or count > len(trial.horizons) else int(count)


def price_curve(trial: Trial, rows: np.ndarray) -> np.ndarray:
    """The paper's CReturns: the last price, put through a parabola from log price to return fitted in training."""
    prices, outcomes = np.log(trial.bars.close), trial.training_outcomes("return")
    known = np.isfinite(outcomes).all(axis=1)
    seen = prices[trial.training][known]
    curves = [Polynomial.fit(seen, column, 2, full=True)[0] for column in outcomes[known].T]
    return np.column_stack([curve(prices[rows].clip(seen.min(), seen.max())) for curve in curves])


def errors(trial: Trial, quantity: str) -> pd.DataFrame:
    """Tables 4 and 5: each model over all leads, on bars and on hourly figures."""
    points = {model: (one.actual, one.median) for (kind, model), one in trial.models.items() if kind == quantity}
    if quantity == "return":
        first = next(iter(trial.models.values()))
        points.pop("naive", None)
        points["CReturns"] = first.actual, price_curve(trial, first.rows)
        points["zero"] = first.actual, np.zeros(first.actual.shape)
    size, per_hour, rows = trial.normaliser(quantity), _per_hour(trial), []
    for model, pair in points.items():
        rows.append({"model": model, **intraday.errors(*pair, size), "normaliser": size})
        if per_hour:
            actual, forecast = (intraday.hourly(one, per_hour, quantity) for one in pair)
            rows[-1] |= {f"hourly_{name}": value for name, value in intraday.errors(actual, forecast, size).items()}
    return pd.DataFrame(rows)


def criterion(trial: Trial) -> pd.DataFrame:
    """The paper's bar: an error under 10% of the recorded figure, 1, 2 and 3 hours ahead."""
    per_hour, close, rows = _per_hour(trial), trial.bars.close, []
    for (quantity, model), one in trial.models.items():
        if not per_hour or model == "naive":
            continue
        pairs = {quantity: [intraday.hourly(values, per_hour, quantity) for values in (one.actual, one.median)]}
        if quantity == "return":
            prices = ahead(close, trial.horizons)[one.rows], close[one.rows, None] * np.exp(one.median)
            pairs["price"] = [values[:, per_hour - 1 :: per_hour] for values in prices]
        for name, (actual, forecast) in pairs.items():
            for hour in range(min(3, actual.shape[1])):
                figures = intraday.criterion(actual[:, hour], forecast[:, hour])
                rows.append({"quantity": name, "model": model, "hours": hour + 1, **figures})
    return pd.DataFrame(rows)


def ablation(trial: Trial) -> pd.DataFrame:
    """gp-cprice with each part changed in turn. The ratios are to the whole model, so above 1 the part helped."""
    rows = []
    for (quantity, variant), one in trial.ablations.items():
        if whole := trial.models.get((quantity, "gp-cprice")):
            _, own, other = np.intersect1d(one.rows, whole.rows, return_indices=True)
            mae, crps = np.nanmean(np.abs(one.actual - one.median)[own]), np.nanmean(one.crps[own], dtype=float)
            base = np.nanmean(np.abs(whole.actual - whole.median)[other]), np.nanmean(whole.crps[other], dtype=float)
            ratios = {"mae_ratio": mae / base[0], "crps_ratio": crps / base[1]}
            rows.append({"quantity": quantity, "variant": variant, "mae": mae, "crps": crps, **ratios})
    return pd.DataFrame(rows)
