"""What an account earned, and whether that was more than the market's drift and luck."""

from collections.abc import Mapping

import numpy as np
from scipy.special import stdtr, stdtrit

from tailfan.trading.market import Market, bars_per_year
from tailfan.trading.rules import RULES, equal_weights
from tailfan.trading.simulator import growth

CHARGES = ("flat", "commission", "tax", "spread", "slippage", "impact")
FEWEST_DAYS = 60
LEVEL = 0.05
_NOTHING = 1e-12  # Returns that differ by less differ by rounding.


def standard_error(influence: np.ndarray) -> float:
    """Newey and West's standard error of a mean, with the cube root of the count for lags."""
    count = len(influence)
    width = int(count ** (1 / 3)) + 1
    sums = np.convolve(influence - influence.mean(), np.ones(width))
    return float(np.sqrt(sums @ sums / (width * count * (count - 1))))


def sharpe(excess: np.ndarray) -> tuple[float, float, float]:
    """The ratio per period and its 95% interval, which allows for skew, fat tails and serial correlation."""
    if len(excess) < 3 or excess.std() < _NOTHING:
        return np.nan, np.nan, np.nan
    ratio, scores = excess.mean() / excess.std(ddof=1), (excess - excess.mean()) / excess.std()
    margin = stdtrit(len(excess) - 1, 0.975) * standard_error(scores - ratio * scores**2 / 2)
    return ratio, ratio - margin, ratio + margin


def alpha(excess: np.ndarray, passive: np.ndarray, exposure: np.ndarray) -> tuple[float, float]:
    """The mean return that holding the shares does not explain, and the one-sided p-value of its being above 0.

    It is the worse of two measures. The intercept on the `passive` columns takes out the market's moves, but credits
    a rule for collecting the drift in calm times. The mean less the drift (of the last column) times the mean net
    `exposure` takes out the drift, but credits a rule for choosing the shares that move most with the market.
    """
    if len(excess) < FEWEST_DAYS:
        return np.nan, np.nan
    design, market = np.column_stack([np.ones(len(excess)), passive]), passive[:, -1]
    solver = np.linalg.pinv(design, rcond=1e-10)
    fitted = solver @ excess
    beyond = excess - exposure.mean() * market
    means = np.array([fitted[0], beyond.mean()])
    influences = len(excess) * solver[0] * (excess - design @ fitted), beyond - market.mean() * exposure
    errors = np.array([standard_error(influence) for influence in influences])
    p = stdtr(len(excess) - len(fitted), -(means / errors).min()) if errors.min() > _NOTHING else np.nan
    return means.min(), p


def day_ends(times: np.ndarray) -> np.ndarray:
    """The first step, and then the last of each day."""
    days = times.astype("datetime64[D]")
    return np.union1d([0], np.flatnonzero(np.append(days[1:] != days[:-1], True)))


def passive_returns(market: Market, held: np.ndarray, interest: float) -> np.ndarray:
    """Daily excess returns that need no forecast: those of the equity `held`, and of equal weights kept equal."""
    ends = day_ends(market.times)
    equal = np.cumprod(np.append(1, 1 + (equal_weights(market)[:-1] * market.returns[1:]).sum(axis=1)))
    levels = np.column_stack([held, equal])[ends]
    ratios = np.divide(levels[1:], levels[:-1], out=np.ones_like(levels[1:]), where=levels[:-1] > 0)
    return ratios - 1 - growth(market.times[ends], interest)[:, None]


def measure(
    times: np.ndarray, book: Mapping[str, np.ndarray], passive: np.ndarray, interest: float
) -> dict[str, float | bool]:
    """One account's yearly figures, from its daily returns up to any ruin.

    A break-even cost is the flat cost per trade, in place of all the `CHARGES`, that would leave a mean excess return
    (or an alpha) of 0. `p_edge` is alpha's p-value times the number of rules, since any of them could have been best.
    """
    equity, ends = book["equity"], day_ends(times)
    per_year = bars_per_year(np.unique(times.astype("datetime64[D]")))[-1]
    total, years = equity[-1] / equity[0], (len(ends) - 1) / per_year
    ends = ends[: np.count_nonzero(equity[ends] > 0) + 1]
    before = equity[ends[:-1]]

    def daily(*names: str) -> np.ndarray:
        return np.diff(np.cumsum(sum(book[name] for name in names))[ends]) / before

    returns = equity[ends[1:]] / before - 1
    excess, turnover, charges = returns - growth(times[ends], interest), daily("bought", "sold").mean(), daily(*CHARGES)
    ratios, downside = np.sqrt(per_year) * np.array(sharpe(excess)), np.sqrt(np.mean(np.minimum(excess, 0) ** 2))
    net = (book["long"] - book["short"])[: ends[-1]] / equity[: ends[-1]]
    unexplained, p = alpha(excess, passive[: len(excess)], np.add.reduceat(net, ends[:-1]) / np.diff(ends))
    p_edge, per_trade = np.minimum(p * len(RULES), 1), 1e4 / turnover if turnover * total > 0 else np.nan
    cash = np.prod(1 + growth(times, interest))
    with np.errstate(over="ignore", divide="ignore"):
        yearly, over_cash = total ** (1 / years) - 1, np.log(total / cash) / len(returns)
    return {
        "days": len(returns),
        "total_return": total - 1,
        "annual_return": yearly,
        "volatility": returns.std() * np.sqrt(per_year) if len(returns) > 1 else np.nan,
        **dict(zip(("sharpe", "sharpe_low", "sharpe_high"), ratios, strict=True)),
        "sortino": excess.mean() / downside * np.sqrt(per_year) if downside > _NOTHING else np.nan,
        "max_drawdown": drawdown(equity).max(),
        "turnover": turnover * per_year,
        "exposure": np.mean((book["long"] + book["short"])[equity > 0] / equity[equity > 0]),
        **{name: daily(name).mean() * per_year for name in (*CHARGES, "borrowing", "interest")},
        "blocked": int(book["blocked"].sum()),
        "break_even_bps": (over_cash + charges.mean()) * per_trade,
        "alpha": unexplained * per_year,
        "alpha_break_even_bps": (unexplained + charges.mean()) * per_trade,
        "p_edge": p_edge,
        "ruined": bool(total == 0),
        "edge": bool(p_edge < LEVEL and total > cash),
    }


def drawdown(equity: np.ndarray) -> np.ndarray:
    """The fall from the highest equity so far, as a positive fraction."""
    return 1 - equity / np.maximum.accumulate(equity)
