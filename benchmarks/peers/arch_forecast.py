"""Fit GJR-GARCH with skewed-t errors to each symbol with `arch`, and print quantiles 1, 5 and 20 days ahead.

python arch_forecast.py PRICES.csv [--fit-only]
"""

import sys

import numpy as np
import pandas as pd
from arch import arch_model

panel = pd.read_csv(sys.argv[1], usecols=["symbol", "close"])
for symbol, close in panel.groupby("symbol")["close"]:
    fit = arch_model(100 * np.log(close).diff().dropna(), p=1, o=1, q=1, dist="skewt", rescale=False).fit(disp="off")
    if "--fit-only" in sys.argv:
        print(symbol, fit.params.to_numpy())
        continue
    paths = fit.forecast(horizon=20, method="simulation").simulations.values[0].cumsum(axis=1)
    print(symbol, close.iloc[-1] * np.exp(np.quantile(paths[:, [0, 4, 19]], [0.025, 0.5, 0.975], axis=0) / 100))
