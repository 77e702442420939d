"""The daily study's conclusions in plain words, each by a fixed rule from the numbers."""

import pandas as pd

from tailfan.report.text import count, gap, p_value

SIZE, COVERAGE = 0.05, 0.95
SUSPECT = 0.98  # An honest next-day MAE is seldom under this share of that of yesterday's close.


def _some(items: list[str], most: int = 6) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def _against(ratio: float) -> str:
    return f"{gap(ratio)} that of yesterday's close"


def _on_every_share(scores: pd.DataFrame) -> pd.DataFrame:
    """Averages over different shares cannot be ranked, so a model that failed on some is left out."""
    shares = scores.groupby("model")["symbol"].transform("size")
    return scores[shares == shares.max()]


def accuracy(scores: pd.DataFrame) -> str:
    ratios = _on_every_share(scores).groupby("model", sort=False)["mae_ratio"].mean().dropna().sort_values()
    others = ratios.drop("naive", errors="ignore")
    if others.empty:
        return "Accuracy: no model could be compared with yesterday's close on every share."
    best, ratio = others.index[0], others.iloc[0]
    mean = " on average" if scores["symbol"].nunique() > 1 else ""
    if ratio >= 1:
        return f"Accuracy: use yesterday's close (naive). The nearest is {best}, with an MAE {_against(ratio)}{mean}."
    return f"Accuracy: {best} has the lowest MAE, {_against(ratio)}{mean}."


def risk_limits(scores: pd.DataFrame) -> str:
    """Of the models whose range held often enough, the one with the best interval score, taken share by share."""
    scores = _on_every_share(scores)
    relative = scores["interval_score"] / scores.groupby("symbol")["interval_score"].transform("min")
    groups = scores.assign(relative=relative).groupby("model", sort=False)
    models = groups.agg(picp=("picp", "mean"), relative=("relative", "mean")).sort_values("relative", kind="stable")
    held, safe = models["picp"], models.index[models["picp"] >= COVERAGE]
    if safe.empty:
        line = f"no model's 95% range held 95% of the time; the nearest is {held.idxmax()}, at {held.max():.1%}."
    else:
        line = (
            f"{safe[0]}. Its 95% range held {held[safe[0]]:.1%} of the time, with the best interval score (width plus "
            "a penalty for misses) of those that held at least 95%."
        )
        if (sharpest := models.index[0]) != safe[0]:
            line += f" {sharpest} scores better, but held {held[sharpest]:.1%}."
    unfit = [f"{name} ({picp:.1%})" for name, picp in held[held < 0.9].sort_values().items()]
    return f"Conservative risk limits: {line}" + (f" Unfit for limits: {_some(unfit)}." if unfit else "")


def _winners(scores: pd.DataFrame, loss: str) -> list[str]:
    rows = scores[(scores[f"{loss}_ratio"] < 1) & (scores[f"{loss}_holm"] < SIZE)]
    return [
        f"{row['model']} on {row['symbol']} (by {1 - row[f'{loss}_ratio']:.1%}, p {p_value(row[f'{loss}_holm'])})"
        for row in rows.sort_values(f"{loss}_ratio").to_dict("records")
    ]


def significance(scores: pd.DataFrame) -> str:
    if not (tests := int(scores["mae_p"].notna().sum())):
        return "Against yesterday's close: there is nothing to test, for want of outcomes or of another model."
    points, whole = _winners(scores, "mae"), _winners(scores, "crps")
    line = f"significantly better in MAE: {_some(points)}" if points else "no model has a significantly lower MAE"
    line += f" (Diebold-Mariano at 5%, Holm-corrected for {count(tests, 'comparison')})."
    if (scores["mae_ratio"][scores["mae_holm"] < SIZE] < SUSPECT).any():
        line += " A gain of over 2% is rare a day ahead: check the data for stale or smoothed prices."
    rest = f"these are significantly better: {_some(whole)}" if whole else "none is significantly better"
    return f"Against yesterday's close: {line} Over the whole distribution (CRPS), {rest}."


def training_range(scores: pd.DataFrame, splits: pd.DataFrame) -> list[str]:
    """Why the printed models fail, where that applies."""
    left = splits[splits["outside"] > 0]
    if left.empty or not scores["model"].str.startswith("paper-").any():
        return []
    shares = _some([f"{symbol} {share:.1%}" for symbol, share in zip(left["symbol"], left["outside"], strict=True)])
    return [f"The paper-* models are unreliable outside the prices that they trained on. Test days outside: {shares}."]


def verdict(scores: pd.DataFrame, splits: pd.DataFrame) -> list[str]:
    """`scores` has a row per share and real model, with its errors, intervals and tests."""
    return [*training_range(scores, splits), accuracy(scores), risk_limits(scores), significance(scores)]


def leak(leaks: pd.DataFrame) -> str:
    """What the diagnostic shows. It is no part of the verdict."""
    twins = leaks[leaks["look_ahead"]].groupby("model", sort=False)["mae_ratio"].mean().dropna()
    told = "; ".join(f"{name} {_against(ratio)}" for name, ratio in twins.items())
    return f"MAE with the leak, averaged over shares: {told}." if told else "No leaked fit could be scored."
