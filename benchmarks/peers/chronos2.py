"""amazon/chronos-2, zero-shot, from the last 512 returns. It is slow, so it forecasts every tenth origin.

On the years before 2015, it did much better on returns than on prices.
"""

import numpy as np
import panel
from chronos import Chronos2Pipeline

CONTEXT = 512

rows = panel.read()
origins, starts = rows[rows["tested"]].iloc[::10], rows.index - rows.groupby("symbol").cumcount()
values = rows["y"].to_numpy(np.float32)
contexts = [values[max(starts[row], row + 1 - CONTEXT) : row + 1] for row in origins.index]
pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
quantiles, _ = pipeline.predict_quantiles(contexts, prediction_length=1, quantile_levels=panel.LEVELS, batch_size=32)
panel.write(origins, np.array([one[0, 0].numpy() for one in quantiles]))
