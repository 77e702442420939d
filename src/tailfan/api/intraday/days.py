"""The study's tables of whole days and months, for one symbol."""

import numpy as np
import pandas as pd

from tailfan.api.intraday.trial import Trial
from tailfan.core.limits import day_move
from tailfan.data.table import Table
from tailfan.features.nmp.market import calendar_of, realised

NEAR = 0.05


def daily(trial: Trial) -> pd.DataFrame:
    """Each tested day's return and volatility, with gp-cprice's forecasts of them from the close before."""
    bars, table = trial.bars, trial.run.table
    days, returns = calendar_of(bars).days(bars.times), trial.models.get(("return", "gp-cprice"))
    if returns is None:
        return pd.DataFrame()
    closes = np.flatnonzero(np.append(days[1:] != days[:-1], True))
    tested = np.isin(closes[:-1], returns.rows)
    before, last = closes[:-1][tested], closes[1:][tested]
    place = np.searchsorted(returns.rows, before), np.minimum(last - before, len(trial.horizons)) - 1
    deviations = table.loc[table["model"] == "gp-cprice", "volatility"].to_numpy().reshape(returns.median.shape)
    squares = np.cumsum(realised(bars) ** 2)
    weekdays, nights = np.busday_count(days[before], days[last]), (days[last] - days[before]).astype(int)
    return pd.DataFrame(
        {
            "month": days[last].astype("datetime64[M]").astype(str),
            "after": np.select([weekdays > 1, nights > 1], ["holiday", "weekend"], "night"),
            "actual": np.log(bars.close[last] / bars.close[before]),
            "forecast": returns.median[place],
            "estimated": deviations[place],
            "gap": np.nan if bars.open is None else np.log(bars.open[before + 1] / bars.close[before]),
            "session": np.sqrt(np.maximum(squares[last] - squares[before], 0)),
        }
    )


def _root_mean_squares(days: pd.DataFrame, key: str, columns: list[str]) -> pd.DataFrame:
    return (days[columns] ** 2).groupby(days[key]).mean() ** 0.5


def volatility_by_month(trial: Trial, days: pd.DataFrame, implied: Table | None) -> pd.DataFrame:
    """Table 1, as yearly fractions. An implied series whose median is above 3 is in percent, as VIX is."""
    dates = np.unique(trial.bars.days)
    yearly = 365 if np.mean(~np.is_busday(dates)) > 0.2 else 252
    table = _root_mean_squares(days, "month", ["estimated", "actual"]).rename(columns={"actual": "realised"})
    table *= np.sqrt(yearly)
    if implied is not None:
        values, stamps = implied.columns["close"], implied.times.astype("datetime64[D]")
        series = pd.Series(values / (100 if np.median(values) > 3 else 1), stamps.astype("datetime64[M]").astype(str))
        table.insert(0, "implied", series[(stamps >= trial.start) & (stamps <= dates[-1])].groupby(level=0).mean())
        table["error"] = table["implied"] - table["estimated"]
    return table.reset_index()


def returns_by_month(days: pd.DataFrame) -> pd.DataFrame:
    """Table 2: each month's log return, and the sum of its days' forecasts."""
    table = days.groupby("month")[["actual", "forecast"]].sum()
    return table.assign(error=table["actual"] - table["forecast"]).reset_index()


def breaks(days: pd.DataFrame) -> pd.DataFrame:
    """Root mean squares of the gap, the session and the whole day after a night, a weekend and a holiday."""
    table = _root_mean_squares(days, "after", ["gap", "session", "actual", "estimated"])
    table.insert(0, "days", days.groupby("after").size())
    return table.reindex([one for one in ("night", "weekend", "holiday") if one in table.index]).reset_index()


def near_limits(trial: Trial, upper: float | None, cap: float | None) -> pd.DataFrame:
    """The share of closes within 5% of the upper limit or beyond it, and likewise of a venue's lower limit."""
    bars, training = trial.bars, trial.training
    if bars.limit:
        moves, name = np.exp(day_move(bars)), f"{bars.limit:.4g} of the last day's close"
        high, low = moves >= (1 - NEAR) * (1 + bars.limit), moves <= (1 + NEAR) * (1 - bars.limit)
    else:
        prices = bars.traded if upper else bars.close
        ceiling = upper or np.quantile(prices[training], cap or 1.0)
        name = f"{ceiling:.6g}, " + ("as given" if upper else "a training quantile")
        high, low = prices >= (1 - NEAR) * ceiling, np.zeros(len(bars), bool)
    periods = {"training": training, "test": slice(training.stop, None)}
    return pd.DataFrame(
        {"period": period, "limit": name, "near_upper": high[rows].mean(), "near_lower": low[rows].mean()}
        for period, rows in periods.items()
    )
