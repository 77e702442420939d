import sys
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from support import prices

import tailfan
from tailfan.api.nmp import built_in
from tailfan.core import quantiles
from tailfan.core.model import Model, Prediction, State
from tailfan.data.load import load
from tailfan.recipes.catalogue import named
from tailfan.recipes.plain import read_recipe
from tailfan.tuning.search import Search, Trial
from tailfan.tuning.validation import Validation

PRICES = prices(("AAA", "BBB"), days=500)
QUICK = {"model": "har", "horizon": (1, 5), "trials": 10, "start": "2019-06-03"}


@dataclass(frozen=True)
class FixedWidth(Model):
    width_sd: float

    def fit(self, train, validation, seed):
        if self.width_sd > 5:
            raise tailfan.FitError("too wide")
        return State({})

    def predict(self, state, windows, seed):
        shape = len(windows), len(windows.horizons)
        return Prediction(quantiles.gaussian(np.zeros(shape), np.full(shape, self.width_sd)))


def fixed(width):
    return replace(named("gp"), members=(replace(named("gp").members[0], model=FixedWidth(width)),), calibration=None)


@pytest.fixture(scope="module")
def reference():
    return tailfan.tune(PRICES, **QUICK)


@pytest.fixture
def walks(monkeypatch):
    """The number of recipes in each walk."""
    sizes, losses = [], Validation.losses
    monkeypatch.setattr(Validation, "losses", lambda self, recipes: sizes.append(len(recipes)) or losses(self, recipes))
    return sizes


def test_the_first_trial_has_the_built_in_settings_and_scores_are_a_backtests(reference):
    assert reference.search.trials[0].recipe == named("har")
    earlier, other = PRICES[PRICES["date"] < QUICK["start"]], replace(reference.search.trials[5].recipe, name="other")
    run = tailfan.backtest(earlier, model=["har", other], horizon=(1, 5), start=str(reference.validation.start))
    crps = run.comparison.pivot(index="horizon", columns="model", values="crps_return")
    assert reference.to_frame()["score"][[0, 5]].tolist() == pytest.approx([1, (crps["other"] / crps["har"]).mean()])
    assert len(reference.plot().data[0].y) == 10


def test_nothing_from_the_start_on_has_any_influence(reference):
    later, changed = PRICES["date"] >= QUICK["start"], PRICES.copy()
    factors = np.random.default_rng(0).lognormal(0, 0.03, later.sum())
    for name in ("open", "high", "low", "close", "volume"):
        changed.loc[later, name] *= factors
    newcomer = prices(("CCC",), days=150, start=QUICK["start"])
    for frame in (PRICES[~later], pd.concat([changed, newcomer])):
        result = tailfan.tune(frame, **QUICK)
        pd.testing.assert_frame_equal(result.to_frame(), reference.to_frame(), check_exact=True)
        assert result.toml() == reference.toml()
    assert reference.recipe.tuned_until == "2019-05-31"


def test_by_default_it_stops_where_a_backtest_starts():
    until = tailfan.tune(PRICES, model="naive", trials=2).recipe.tuned_until
    assert tailfan.backtest(PRICES, model="naive").to_frame()["origin"].min() == pd.Timestamp(until) + pd.offsets.BDay()


def test_the_seed_matters_and_the_workers_do_not(reference, walks):
    pd.testing.assert_frame_equal(tailfan.tune(PRICES, **QUICK, jobs=1).to_frame(), reference.to_frame())
    assert walks == [4, 4, 2]
    assert not tailfan.tune(PRICES, **QUICK, seed=1).to_frame().equals(reference.to_frame())


def test_a_killed_search_goes_on_to_the_same_result(reference, walks, tmp_path):
    out, journal = tmp_path / "best.toml", tmp_path / "best.toml.journal"
    tailfan.tune(PRICES, **QUICK | {"trials": 7}, out=out)
    journal.write_bytes(journal.read_bytes()[:-100])
    walks.clear()
    resumed = tailfan.tune(PRICES, **QUICK, out=out)
    assert walks == [2, 2]
    pd.testing.assert_frame_equal(resumed.to_frame(), reference.to_frame(), check_exact=True)
    assert read_recipe(out) == reference.recipe
    tailfan.tune(PRICES, **QUICK, out=out)
    assert walks == [2, 2]


def test_trials_of_another_search_are_never_used(walks, tmp_path):
    same = QUICK | {"source": PRICES, "trials": 2, "out": tmp_path / "best.toml"}
    edited = PRICES.assign(high=PRICES["high"].mask(PRICES.index == 50, PRICES["high"] * 1.001))
    outside = PRICES.query("symbol == 'AAA'")[["date", "close"]]
    changes = [{}, {"source": edited}, {"model": "naive"}, {"horizon": (1, 6)}, {"seed": 1}, {"refit": "1m"}]
    changes += [{"start": "2019-06-04"}, {"limit": 0.2}, {"outside": outside}]
    changes += [{"events": pd.DataFrame({"date": [day]})} for day in ("2018-06-01", "2018-07-02")]
    for change in changes:
        tailfan.tune(**same | change)
    assert walks == [2] * len(changes)


def test_trials_with_another_prediction_table_are_never_used(walks, tmp_path):
    frame = prices(days=40, intraday=True)
    table = built_in(load([frame])[0][0])
    for factor in (1, 2, 2):
        own = table.assign(variance=factor * table["variance"])
        tailfan.tune(frame, model="gp-direct", horizon=1, trials=2, nmp=own, out=tmp_path / "best.toml")
    assert walks == [2, 2]


def test_a_real_gain_is_found_and_failed_trials_are_passed_over():
    result = tailfan.tune(PRICES, model=fixed(3.0), horizon=1)
    table = result.to_frame()
    assert result.recipe.members[0].model.width_sd == pytest.approx(1, abs=0.25)
    assert "unlikely to be luck" in repr(result) and result.p_luck < 0.01
    failed = table[table["FixedWidth.width_sd"] > 5]
    assert len(failed) and failed["score"].isna().all() and failed["error"].str.contains("too wide").all()
    assert not result.failures


def test_a_start_that_cannot_be_fitted_is_an_error():
    with pytest.raises(tailfan.FitError, match="too wide"):
        tailfan.tune(PRICES, model=fixed(6.0), horizon=1)


def test_the_best_of_many_equal_trials_is_called_luck(reference):
    random = np.random.default_rng(0)
    searches = [Search([Trial({}, None, daily, ()) for daily in random.normal(size=(20, 60))], 1) for _ in range(100)]
    assert 0.03 < np.mean([search.luck < 0.1 for search in searches]) < 0.17
    assert "could be luck" in repr(reference) and "could be luck" in reference.toml()


def test_the_command_writes_a_recipe_that_forecast_takes(command, price_file):
    status, output, _ = command("tune", price_file, "--model", "har", "--trials", 3, "--out", "best.toml")
    assert status == 0 and "Tuned har on ACME in 3 trials" in output
    status, output, _ = command("forecast", price_file, "--model", "best.toml", "--out", "table.csv")
    assert status == 0 and "har-tuned" in set(pd.read_csv("table.csv")["model"])


def test_a_symbol_cannot_break_out_of_the_comment(tmp_path):
    frame = prices(('A\x07\x7f"é',), days=300)
    result = tailfan.tune(frame, model="naive", trials=2, out=tmp_path / "best.toml")
    assert read_recipe(tmp_path / "best.toml") == result.recipe
    result.report(tmp_path / "report.html")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "garch"], "no settings to tune"),
        (["--model", "har,naive"], "one model at a time"),
        (["--trials", "1"], "from 2 to 1,000"),
        (["--out", "best.csv"], "must end in .toml"),
        (["--start", "2018-03-01"], "too little history to tune on"),
        (["--start", "2001-03-01"], "0 bars before 2001-03-01"),
    ],
)
def test_bad_usage_is_refused(options, message, command, price_file):
    status, _, errors = command("tune", price_file, "--model", "har", "--out", "best.toml", *options)
    assert status == 2 and message in errors


def test_without_optuna_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(tailfan.InputError, match=r"\[tune\]"):
        tailfan.tune(PRICES, model="har")


def test_a_tuned_recipe_is_tested_only_on_later_dates_but_may_be_tuned_again(reference):
    with pytest.raises(tailfan.InputError, match="tuned on prices up to 2019-05-31"):
        tailfan.backtest(PRICES, model=reference.recipe, start="2019-05-31")
    assert tailfan.backtest(PRICES, model=reference.recipe).to_frame()["origin"].min() == pd.Timestamp("2019-06-03")
    again = tailfan.tune(PRICES, model=reference.recipe, start="2019-03-01", trials=2).recipe
    assert (again.name, again.tuned_until) == ("har-tuned", "2019-05-31")
