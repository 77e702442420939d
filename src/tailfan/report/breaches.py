"""Tests of value at risk, for people."""

import pandas as pd

from tailfan.metrics.breaches import BASEL_DAYS, FEWEST, RATE, SIDES, chance_not_green
from tailfan.plots import risk as charts
from tailfan.report.page import Section
from tailfan.report.text import Columns, count, display, p_value

GUIDE = (
    "A breach is a loss beyond the 99% value at risk (VaR), on origins that do not overlap. Kupiec's test asks whether "
    "1% of outcomes were breaches, Christoffersen's also whether they came in runs, and Acerbi and Székely's whether "
    "the 97.5% expected shortfall was too small. A p-value under 0.05 fails. The Basel light covers the last 250 days."
)
_SIZE = 0.05
_TESTS = {"kupiec_p": "Kupiec", "christoffersen_p": "Christoffersen", "shortfall_p": "shortfall"}
_KEY: Columns = {
    "symbol": ("symbol", "{}"),
    "model": ("model", "{}"),
    "horizon": ("bars", "{}"),
    "side": ("side", "{}"),
}


def _by_side(tests: pd.DataFrame) -> pd.DataFrame:
    """A row for each side of each row."""
    keys = [name for name in (*_KEY, "var_n") if name in tests]
    sides = [
        tests[keys].assign(side=side, **{name: tests[f"{name}_{side}"] for name in ("breaches", "basel", *_TESTS)})
        for side in SIDES
    ]
    return pd.concat(sides).sort_index(kind="stable").reset_index(drop=True)


def table(tests: pd.DataFrame) -> pd.DataFrame:
    rows = _by_side(tests)
    counts: Columns = {"var_n": ("n", "{:,}"), "breaches": ("breaches", "{:,}"), "due": ("expected", "{:,.1f}")}
    results: Columns = {name: (f"{heading} p", p_value) for name, heading in _TESTS.items()}
    return display(rows.assign(due=RATE * rows["var_n"]), _KEY | counts | results | {"basel": ("Basel", "{}")})


def verdict(tests: pd.DataFrame) -> list[str]:
    """A sentence per horizon on the portfolio's past figures."""
    lines = []
    for row in tests.to_dict("records"):
        failed = [heading for name, heading in _TESTS.items() if row[f"{name}_long"] < _SIZE]
        outcome = f"it fails at the 5% level ({', '.join(failed)})" if failed else "it passes all three tests"
        light = f", and the Basel light is {row['basel_long']}" if pd.notna(row["basel_long"]) else ""
        lines.append(
            f"In the past, the 99% VaR over {count(row['horizon'], 'bar')} was broken "
            f"{count(row['breaches_long'], 'time')} in {row['var_n']:,}, against {RATE * row['var_n']:.1f} expected: "
            f"{outcome if row['var_n'] >= FEWEST else 'too few outcomes to test'}{light}."
        )
    return lines


def sections(known: pd.DataFrame, metrics: pd.DataFrame) -> list[Section]:
    """How many of a backtest's symbols fail each test, beside how many would by chance; or a lone symbol's tests."""
    if "var_n" not in metrics:
        return []
    shortest = known.loc[known["horizon"] == known["horizon"].min(), ["model", "origin", "actual", "q0.01"]]
    drawn = [charts.running_breaches(shortest)]
    if metrics["symbol"].nunique() == 1:
        return [Section("Value at risk", GUIDE, [table(metrics.drop(columns="symbol"))], drawn)]
    rows = _by_side(metrics)
    lit, days = rows["basel"].notna(), rows["var_n"].clip(upper=BASEL_DAYS)
    chances = {number: chance_not_green(number) for number in days[lit].unique()}
    each = rows[["model", "horizon", "side", "var_n", "breaches"]].assign(
        tested=rows["kupiec_p"].notna(),
        **{name: rows[name] < _SIZE for name in _TESTS},
        not_green=(rows["basel"] != "green").astype(float).where(lit),
        not_green_chance=days.map(chances).astype(float).where(lit),
    )
    totals = each.groupby(["horizon", "side", "model"]).sum(min_count=1).reset_index()
    totals = totals.assign(rate=totals["breaches"] / totals["var_n"], chance=_SIZE * totals["tested"])
    columns: Columns = {"rate": ("breach rate", "{:.2%}"), "tested": ("symbols tested", "{:,}")}
    columns |= {name: (f"fail {heading}", "{:,}") for name, heading in _TESTS.items()}
    columns |= {"chance": ("by chance", "{:,.1f}"), "not_green": ("not green", "{:,.0f}")}
    columns |= {"not_green_chance": ("not green by chance", "{:,.1f}")}
    text = (
        f"{GUIDE} Correct forecasts fail too: each test for about 1 symbol in 20, and a correct VaR leaves the green "
        f"zone in {chance_not_green(BASEL_DAYS):.1%} of years. Shares move together, so failures come in bunches. "
        "metrics.csv has each symbol's results."
    )
    return [Section("Value at risk", text, [display(totals, _KEY | columns)], drawn)]
