import numpy as np
import pandas as pd
import pytest
from support import prices

from tailfan import InputError, forecast
from tailfan.api.nmp import built_in, with_nmp
from tailfan.data.load import load
from tailfan.features.nmp.outlook import outlook


@pytest.fixture(scope="module")
def bars():
    return load([prices(days=30, intraday=True, start="2018-07-09")])[0][0]


def given(bars, rows, horizons=(1, 5, 13)):
    return outlook(with_nmp([bars], rows, {})[0], horizons)


@pytest.mark.parametrize("written", ["frame", "csv", "utc"])
def test_the_built_in_table_gives_the_built_in_prediction_and_a_changed_one_changes_it(bars, tmp_path, written):
    rows = built_in(bars)
    source = rows.assign(variance=4 * rows["variance"])
    if written == "utc":
        for name in ("issue", "valid"):
            source[name] = source[name].dt.tz_localize("America/New_York").dt.tz_convert("UTC")
    if written == "csv":
        source.rename(columns={"issue": "Issue Time"}).to_csv(source := tmp_path / "nmp.csv", index=False)
    ours, theirs = outlook(bars, (1, 5, 13)), given(bars, source)
    np.testing.assert_allclose(theirs.deviation[13:-1, 0], 2 * ours.deviation[13:-1, 0])
    np.testing.assert_allclose(theirs.steps[1].price, ours.steps[1].price, atol=1e-12)
    # From mid-day, 13 bars reach past the table, where the built-in prediction takes over.
    np.testing.assert_allclose(theirs.volatility[45, 2], ours.volatility[45, 2])


def test_prices_imply_returns_and_returns_prices(bars):
    rows = built_in(bars)
    rising = rows.assign(price=rows["price"] * np.exp(0.001 * (rows.groupby("issue").cumcount() + 1)))
    for source in (rising[["issue", "valid", "price"]], rows[["issue", "valid"]].assign(**{"return": 0.001})):
        view = given(bars, source)
        np.testing.assert_allclose([view.drift[38, 1], view.steps[1].price[38]], 0.005)


def test_a_row_is_not_used_before_its_issue(bars):
    rows = built_in(bars).assign(**{"return": 0.01})
    late = rows.assign(issue=np.minimum(rows["valid"], rows.groupby("issue")["valid"].transform("first")))
    assert list(given(bars, late).drift[38:40, 0]) == [0, 0.01]


def test_a_start_stamped_bar_knows_what_was_issued_by_its_end():
    frame = prices(days=30, intraday=True, start="2018-07-09")
    bars = load([frame.assign(date=frame["date"] - pd.Timedelta("30min"))])[0][0]
    rows = built_in(bars).assign(**{"return": 0.01})
    assert set(rows["issue"].dt.strftime("%H:%M")) == {"16:00"}
    np.testing.assert_allclose(given(bars, rows).drift[37:39, 1], [0.01, 0.05])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.assign(issue=rows["valid"] + pd.Timedelta("1min")), "after its valid time"),
        (lambda rows: rows.assign(issue=rows["issue"].dt.normalize()), "needs a time of day"),
        (lambda rows: rows.drop(columns="valid"), "needs the columns"),
        (lambda rows: rows.assign(variance=-1.0), "must be above 0"),
        (lambda rows: rows.assign(price=100 * rows["price"]), "give prices as traded"),
        (lambda rows: rows.assign(price="dear"), "must hold numbers"),
        (lambda rows: rows.assign(symbol="OTHER"), "100.0% of the --nmp table"),
        (lambda rows: rows[::2], "are missing"),
        (lambda rows: pd.concat([rows, rows.assign(price=100.0)]), "contradicts"),
    ],
)
def test_bad_tables_are_refused(bars, change, message):
    with pytest.raises(InputError, match=message):
        given(bars, change(built_in(bars)))


def test_a_table_that_has_run_out_is_named(bars, caplog):
    rows = built_in(bars)
    with_nmp([bars], rows, {})
    assert not caplog.text
    with_nmp([bars], rows[:-13], {})
    assert "the built-in prediction serves later bars" in caplog.text


@pytest.mark.parametrize("fitted_with", [True, False])
def test_a_saved_correction_serves_only_the_prediction_that_it_was_fitted_to(bars, tmp_path, fitted_with):
    frame, file = prices(days=30, intraday=True, start="2018-07-09"), tmp_path / "model.safetensors"
    same, other = (built_in(bars), None) if fitted_with else (None, built_in(bars))
    fitted = forecast(frame, model="gp-cprice", horizon=1, nmp=same, save=file).to_frame()
    pd.testing.assert_frame_equal(forecast(frame, load=file, nmp=same).to_frame(), fitted)
    with pytest.raises(InputError, match=r"the saved model was fitted with(out)? --nmp"):
        forecast(frame, load=file, nmp=other)
