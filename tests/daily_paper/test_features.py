import numpy as np
import pandas as pd
import pytest
from daily_paper.examples import bars, walk

from tailfan.core.errors import InputError
from tailfan.features.indicators import LeakedTargetDay, PaperIndicators
from tailfan.features.price import FLOOR, Price


def table(one, feature=None):
    return pd.DataFrame((feature or PaperIndicators()).columns(one, (1,)))


def test_rsi_and_the_upper_band_match_known_values():
    close = [21, 22, 23, 25, 26, 29, 19, 11, 23, 25, 26, 29, 29, 19, 11, 23, 25]
    rsi = table(bars(close), PaperIndicators(warm_up=0))["rsi"]
    np.testing.assert_allclose(rsi[-3:], [41.935484, 51.950719, 53.393596], atol=1e-6)
    band = table(bars(range(1, 21)), PaperIndicators(warm_up=0))["upper band"]
    assert band.iloc[-1] == pytest.approx(22.032563, abs=1e-6)


def test_averages_and_bands_match_pandas():
    close = pd.Series(walk(120))

    def ema(span):
        seeded = close[span - 1 :].copy()
        seeded.iloc[0] = close[:span].mean()
        return seeded.ewm(span=span, adjust=False).mean()

    rolling, ours = close.rolling(20), table(bars(close))
    lower = rolling.mean() - 2 * rolling.std(ddof=0)
    expected = pd.DataFrame({"macd": ema(12) - ema(26), "sma": rolling.mean(), "ema": ema(20), "lower band": lower})
    assert ours.shape[1] == 11
    np.testing.assert_allclose(ours[expected.columns][25:], expected[25:], atol=1e-8)


@pytest.mark.parametrize("warm_up", [20, 25])
def test_only_the_warm_up_is_missing(warm_up):
    missing = table(bars(walk(40)), PaperIndicators(warm_up)).isna()
    assert missing[:warm_up].all(axis=None)
    assert not missing[warm_up:].any(axis=None)


def test_later_bars_change_no_indicator():
    whole = bars(walk(120))
    pd.testing.assert_frame_equal(table(whole)[:70], table(whole.until(whole.times[69])))


def test_an_unknown_volume_repeats_the_last_known_one():
    volume = np.r_[np.full(27, np.nan), 5, np.nan, 0, np.nan, 7]
    columns = table(bars(walk(32), volume=volume))[25:]
    assert columns["volume"].tolist() == [0, 0, 5, 5, 0, 0, 7]
    assert columns.notna().all(axis=None)


def test_missing_columns_are_named():
    with pytest.raises(InputError, match="no open or high or low or volume column"):
        table(bars(walk(40), open=None, high=None, low=None, volume=None))
    with pytest.raises(InputError, match="no volume column"):
        table(bars(walk(40), volume=None))


def test_the_leak_is_the_target_bar():
    one = bars(walk(10))
    columns = LeakedTargetDay().columns(one, (1, 3))
    assert len(columns) == 6
    np.testing.assert_array_equal(columns["leaked high 1"], np.r_[one.high[1:], one.close[-1]])
    np.testing.assert_array_equal(columns["leaked open 3"][:-3], one.open[3:])


def test_price_labels_are_the_later_closes_and_decode_to_returns():
    one, target = bars([10, 20, 25, 5]), Price()
    scale, outcomes = target.scale(one, (1, 2)), target.outcomes(one, (1, 2))
    labels = target.encode(outcomes, scale)
    np.testing.assert_allclose(labels, [[20, 25], [25, 5], [5, np.nan], [np.nan, np.nan]])
    np.testing.assert_allclose(target.decode(labels, scale), outcomes)
    np.testing.assert_allclose(target.decode(np.array([-3.0, 0.0]), np.array(10.0)), np.log(FLOOR))
