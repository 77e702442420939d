import numpy as np
import pandas as pd
import pytest
from support import prices

import tailfan
from tailfan.contract import Contract

CALM = prices(("AAA", "BBB", "CCC"), days=1500)[["date", "symbol", "close"]]
DAYS = CALM["date"].drop_duplicates()


def stretched(factor):
    """The calm prices with each day's return multiplied by its factor."""
    moves = np.log(CALM["close"]).groupby(CALM["symbol"]).diff().fillna(0) * np.tile(factor, 3)
    return CALM.assign(close=100 * np.exp(moves.groupby(CALM["symbol"]).cumsum()))


def test_events_widen_the_forecast_and_their_worth_is_reported(tmp_path):
    eventful = np.random.default_rng(0).random(len(DAYS)) < 0.04
    lines = ["Date;Event", *(f"{day:%d.%m.%Y};Rate decision" for day in DAYS[eventful])]
    (tmp_path / "events.csv").write_text("\n".join(lines))
    source = stretched(np.where(eventful, 3.5, 1))
    result = tailfan.backtest(source, model="bnn", horizon=1, events=tmp_path / "events.csv", out=tmp_path / "run")
    rows = result.to_frame().query("model == 'bnn'")
    widths = rows.groupby(rows["target"].isin(DAYS[eventful]))["volatility"].mean()
    assert 2.5 < widths[True] / widths[False] < 4.5
    (worth,) = pd.read_csv(tmp_path / "run/inputs.csv").itertuples()
    assert (worth.input, worth.ratio < 0.99, worth.p < 0.05) == ("rate decision", True, True)
    assert set(result.to_frame()["model"]) == {"bnn", "naive"}


def test_a_telling_series_pays_and_noise_costs_next_to_nothing():
    rng = np.random.default_rng(1)
    signal = rng.normal(size=len(DAYS))
    outside = [
        pd.Series(values, DAYS, name=name)
        for name, values in (("signal", signal), ("noise", rng.normal(size=len(DAYS))))
    ]
    result = tailfan.backtest(stretched(np.exp(0.5 * np.roll(signal, 2))), model="bnn", horizon=1, outside=outside)
    ratios = result.inputs.set_index("input")["ratio"]
    assert ratios["signal"] < 0.98
    assert 0.995 < ratios["noise"] < 1.002


def test_an_input_that_no_model_reads_is_named(caplog):
    tailfan.forecast(CALM, model="har", events=pd.DataFrame({"date": DAYS[::17]}))
    assert "--events changes nothing" in caplog.text


def test_extra_inputs_keep_the_contract():
    events = pd.DataFrame({"symbol": "aaa", "date": DAYS[::17]})
    outside = pd.Series(np.random.default_rng(2).lognormal(size=len(DAYS)), DAYS, name="index")
    Contract("bnn", CALM[CALM["date"] < "2019-06-01"], events=events, outside=outside).the_future_does_not_matter()


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ({"symbol": ["AAA"], "what": ["x"]}, "one column of dates"),
        ({"symbol": ["ZZZ"], "date": ["2020-01-01"]}, "none of its symbols"),
        ({"kind": list("abcdefghi"), "date": ["2020-01-01"] * 9}, "over 8 kinds"),
    ],
)
def test_bad_events_are_refused(events, cause):
    with pytest.raises(tailfan.InputError, match=cause):
        tailfan.forecast(CALM, events=pd.DataFrame(events))
