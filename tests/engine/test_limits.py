import numpy as np
import pandas as pd
from support import prices

import tailfan
from tailfan.contract import Contract


def test_a_close_that_rounding_takes_past_the_limit_is_no_breach():
    moves = np.random.default_rng(0).normal(0, 0.02, 600).clip(-0.0205, 0.0205)
    frame = pd.DataFrame({"date": pd.bdate_range("2018-01-01", periods=600), "close": 50 * np.cumprod(1 + moves)})
    result = tailfan.backtest(frame, model="naive", horizon=1, limit="2%")
    table = result.to_frame()
    assert (table["actual"] < table["q0.01"]).mean() > 0.1
    assert result.metrics[["breaches_long", "breaches_short", "picp"]].iloc[0].tolist() == [0, 0, 1]
    assert result.comparison["below_99"].tolist() == [0]


def test_a_move_that_the_limit_stopped_is_expected_to_go_on():
    frame = prices().drop(columns="symbol")
    frame.loc[499, ["open", "high", "low", "close"]] = 1.1 * frame.loc[498, "close"]
    limited, free = (tailfan.forecast(frame, horizon=1, limit=limit).to_frame() for limit in ("10%", None))
    assert limited["p_rise"].item() > 0.8 > 0.6 > free["p_rise"].item()


def test_a_limit_keeps_the_contract():
    Contract("bnn", prices(("AAA", "BBB"), days=370), limit="2%").the_future_does_not_matter()
