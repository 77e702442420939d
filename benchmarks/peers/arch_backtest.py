"""GJR-GARCH with skewed-t errors by `arch`, refitted for each symbol every January."""

import numpy as np
import panel
from arch import arch_model

rows, quantiles = panel.read(), []
for _, own in rows.groupby("symbol"):
    model = arch_model(own.set_index("date")["y"], p=1, o=1, q=1, dist="skewt", rescale=False)
    for year, tested in own[own["tested"]].groupby(own["date"].dt.year):
        fit = model.fit(last_obs=tested["date"].iloc[0], disp="off", show_warning=False)
        variance = fit.forecast(start=tested["date"].iloc[0]).variance.loc[str(year)].to_numpy()
        quantiles.append(
            fit.params["mu"] + np.sqrt(variance) * model.distribution.ppf(panel.LEVELS, fit.params.iloc[-2:])
        )
panel.write(rows[rows["tested"]], np.concatenate(quantiles))
