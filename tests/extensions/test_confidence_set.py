import numpy as np
import pandas as pd
import pytest
from arch.bootstrap import MCS

from tailfan.metrics.confidence_set import confidence_set, p_values


def table(losses, symbol="A", horizon=1):
    wide = pd.DataFrame(losses, pd.bdate_range("2020-01-01", periods=len(losses), name="origin"))
    rows = wide.rename(columns="m{}".format).melt(var_name="model", value_name="crps_return", ignore_index=False)
    return rows.reset_index().assign(symbol=symbol, horizon=horizon)


def overlapping(random, count, horizon, models):
    walk = random.normal(size=(count + horizon, models)).cumsum(axis=0)
    return walk[horizon:] - walk[:-horizon]


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_arch(seed):
    losses = np.random.default_rng(seed).normal(size=(1000, 5)) + np.array([0, 0.03, 0.06, 0.1, 0.3])
    peer = MCS(losses, 0.05, reps=2000, block_size=10, method="R", bootstrap="circular", seed=0)
    peer.compute()
    np.testing.assert_allclose(p_values(losses, 1), peer.pvalues["Pvalue"].sort_index(), atol=0.04)


@pytest.mark.parametrize(("count", "horizon"), [(250, 1), (250, 20), (1000, 20)])
def test_equal_models_stay_in_the_set_however_their_losses_overlap(count, horizon):
    random = np.random.default_rng(0)
    dropped = [p_values(overlapping(random, count, horizon, 3), horizon).min() < 0.1 for _ in range(300)]
    assert 0.04 < np.mean(dropped) < 0.15


def test_copies_of_a_symbol_add_no_evidence():
    losses = np.random.default_rng(0).normal(size=(300, 3)) + np.array([0, -0.1, 1])
    alone = confidence_set(table(losses))
    pd.testing.assert_series_equal(confidence_set(pd.concat([table(losses, name) for name in "ABC"])), alone)
    assert alone.max() == 1 and alone["m2", 1] < 0.001 and 0.01 < alone.median() < 1


def test_only_forecasts_that_every_model_made_count():
    losses = np.random.default_rng(0).normal(size=(300, 2))
    partial = table(np.array([[100.0, np.nan]] * 300), "B")
    pd.testing.assert_series_equal(confidence_set(pd.concat([table(losses), partial])), confidence_set(table(losses)))


def test_twins_are_both_kept_and_too_little_data_says_nothing():
    losses = np.random.default_rng(0).normal(size=(60, 1)) + np.array([0, 0, 1])
    found = confidence_set(pd.concat([table(losses), table(losses, horizon=20), table(losses[:, :1], horizon=2)]))
    assert found.xs(1, level="horizon").tolist() == [1, 1, 0]
    assert found.drop(1, level="horizon").isna().all()
    assert confidence_set(table(losses).iloc[:0]).empty
