import numpy as np
import pandas as pd
import pytest

from tailfan.core.filters import smooth


@pytest.mark.parametrize("half_life", [0.5, 3, 40, 500])
@pytest.mark.parametrize("missing", [[], [0, 1], [0, 900, 901]])
def test_smoothing_matches_pandas(half_life, missing):
    values = 1e9 * np.random.default_rng(0).standard_t(3, 70_000)
    values[missing] = np.nan
    expected = pd.Series(values).ewm(halflife=half_life).mean()
    np.testing.assert_allclose(smooth(values, half_life), expected, rtol=0, atol=1e-3)
