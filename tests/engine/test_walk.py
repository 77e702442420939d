from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from cases import recipe
from support import prices

import tailfan
from tailfan.core.errors import FitError
from tailfan.core.quantiles import COLUMNS
from tailfan.core.recipe import Member, Recipe
from tailfan.features.returns import LogReturn, Returns
from tailfan.models.baselines.naive import Naive
from tailfan.recipes.catalogue import NAMES, named
from tailfan.recipes.plain import read_recipe, to_toml

PANEL = prices(("AAA", "BBB"), days=400)


def test_a_live_forecast_is_the_backtests_forecast_at_that_origin():
    day = PANEL["date"].iloc[350]
    live = tailfan.forecast(PANEL[PANEL["date"] <= day], model=recipe("ensemble")).to_frame()
    past = tailfan.backtest(PANEL, model=recipe("ensemble"), start=day).to_frame()
    np.testing.assert_allclose(live[COLUMNS], past.query("model == 'ensemble' and origin == @day")[COLUMNS], rtol=1e-6)


def test_a_symbol_that_ends_early_is_not_forecast_from_the_others_future():
    end = PANEL["date"].iloc[250]
    ragged, cut = PANEL[(PANEL["symbol"] == "BBB") | (PANEL["date"] <= end)], PANEL[PANEL["date"] <= end]
    early, expected = (tailfan.forecast(one, model=recipe("bnn")).to_frame().head(3) for one in (ragged, cut))
    pd.testing.assert_frame_equal(early, expected)


def test_a_new_listing_is_forecast_as_soon_as_it_has_enough_history():
    late = PANEL.drop(PANEL.index[:200])
    table = tailfan.backtest(late, model="garch", horizon=1, start="2018-12-03", refit="never").to_frame()
    assert table.groupby("symbol")["origin"].min().tolist() == [PANEL["date"][299], pd.Timestamp("2018-12-03")]


def test_targets_and_outcomes_are_the_later_bars():
    table = tailfan.backtest(PANEL, model="naive", horizon=5, start="2019-01-01").to_frame()
    closes = PANEL.set_index(["symbol", "date"])["close"]
    np.testing.assert_array_equal(
        table["actual"], closes.reindex(pd.MultiIndex.from_frame(table[["symbol", "target"]]))
    )
    assert (table["target"] - table["origin"] == pd.Timedelta(days=7)).all()
    assert table["actual"].isna().sum() == 10


def test_models_are_refitted_on_the_stated_period():
    fits = tailfan.backtest(PANEL, model="naive", start="2019-01-31", refit="2m").run.fits
    assert sorted({fit.cutoff for fit in fits}) == ["2019-01-31", "2019-03-31", "2019-05-31"]


@dataclass(frozen=True)
class Fussy(Naive):
    def fit(self, train, validation, seed):
        if train.windows.histories[0].symbol == "AAA":
            raise FitError("no luck")
        return super().fit(train, validation, seed)


def test_a_failed_member_fails_the_blend_and_is_not_replaced():
    member = Member(Naive(), (Returns(),), LogReturn())
    result = tailfan.forecast(PANEL, model=Recipe("mix", (member, replace(member, model=Fussy()))))
    assert set(result.to_frame()["symbol"]) == {"BBB"}
    assert [(one.symbol, one.model) for one in result.failures] == [("AAA", "mix")]
    assert "no luck" in result.failures[0].reason
    with pytest.raises(FitError, match="no luck"):
        tailfan.forecast(PANEL.head(400), model=Recipe("fussy", (replace(member, model=Fussy()),)))


def test_no_quantile_passes_a_compounded_limit():
    table = tailfan.forecast(PANEL, model="naive,garch", horizon=(1, 2), limit="1%").to_frame()
    np.testing.assert_allclose(table["q0.99"] / table["last"], 1.01 ** table["horizon"])
    np.testing.assert_allclose(table["q0.01"] / table["last"], 0.99 ** table["horizon"])


@pytest.mark.parametrize("name", NAMES)
def test_recipes_round_trip_through_toml(name, tmp_path):
    (tmp_path / "recipe.toml").write_text(to_toml(named(name)))
    assert read_recipe(tmp_path / "recipe.toml") == named(name)


def test_a_huge_pool_is_thinned_evenly(monkeypatch):
    def examples():
        return tailfan.forecast(PANEL, model=recipe("bnn")).run.fits[-1].diagnostics["examples"]

    whole = examples()
    monkeypatch.setattr("tailfan.engine.inputs.MOST_EXAMPLES", 300)
    assert examples() == pytest.approx(whole / 3, abs=2)
