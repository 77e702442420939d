import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from daily_paper.examples import bars, walk

from tailfan.engine.inputs import compute, pools
from tailfan.recipes import daily_paper


def test_the_gp_and_arima_load_no_jax():
    script = "import sys, tailfan.recipes.daily_paper as r; r.paper_gp(); r.arima(); sys.exit('jax' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_split_is_60_20_20_with_660_inputs():
    one = bars(walk(1000))
    member = daily_paper.paper_gp().members[0]
    (pool,) = pools(member, [compute(member, one, (1,))], (1,), {})
    train, validation = pool.split(one.days[800])
    assert train.windows.sequences().shape[1:] == (60, 11)
    assert train.windows.histories[0].rows[[0, -1]].tolist() == [84, 598]
    assert validation.windows.histories[0].rows[[0, -1]].tolist() == [600, 798]
    np.testing.assert_allclose(train.labels[:, 0], one.close[85:600])


@pytest.mark.parametrize("recipe", [daily_paper.paper_gp, daily_paper.arima, daily_paper.paper_bnn])
def test_the_shortest_history_gives_a_forecast(recipe):
    one, member = bars(walk(daily_paper.HISTORY)), recipe().members[0]
    (pool,) = pools(member, [compute(member, one, (1, 20))], (1, 20), {})
    windows = pool.windows([pool.inputs[0].history(np.array([len(one) - 1]), len(one))])
    labels = member.model.predict(member.model.fit(*pool.split(one.days[-1]), 0), windows, 0).quantiles
    table = member.target.decode(labels, pool.inputs[0].scale[-1:, :, None])
    assert table.shape == (1, 2, 81)
    assert np.abs(table[..., 40]).max() < 0.3


def test_the_networks_have_the_printed_settings():
    recipes = daily_paper.paper_bnn(), daily_paper.paper_lstm(), daily_paper.paper_plain_lstm()
    bnn, lstm, plain = (recipe.members[0].model.model for recipe in recipes)
    assert (bnn.hidden, bnn.prior_sd, bnn.dropout, bnn.rate) == ((64, 32), 1, 0.1, 0.001)
    assert (bnn.epochs, bnn.batch, bnn.samples) == (200, 32, 100)
    assert (lstm.units, lstm.dropout, lstm.rate, lstm.epochs, lstm.batch, lstm.passes) == (50, 0.2, 0.001, 100, 32, 100)
    assert plain == replace(lstm, dropout=0, passes=1, observation_noise=True)
