"""neuralforecast's NHITS with a Student-t head: one fit of 500 steps on all symbols' returns, from 60 days of them."""

import numpy as np
import pandas as pd
import panel
from neuralforecast import NeuralForecast
from neuralforecast.losses.pytorch import DistributionLoss
from neuralforecast.models import NHITS
from scipy.special import stdtrit

WINDOW = 60

rows = panel.read()
train = rows[~rows["tested"]].rename(columns={"symbol": "unique_id"})
quiet = {"enable_progress_bar": False, "logger": False, "enable_checkpointing": False}
loss = DistributionLoss("StudentT", return_params=True, num_samples=10)
# With the library's default rate and scaler it learns the returns by heart. These were chosen on the years before 2015.
fitting = {"max_steps": 500, "learning_rate": 1e-4, "scaler_type": "identity", "windows_batch_size": 256}
model = NHITS(1, WINDOW, loss=loss, valid_batch_size=1024, **fitting, **quiet)
forecaster = NeuralForecast([model], freq=1)
forecaster.fit(train.assign(ds=train.groupby("unique_id").cumcount())[["unique_id", "ds", "y"]])

# Each origin's window goes in as a series of its own, since the symbols' test periods differ in length.
origins = rows[rows["tested"]]
positions = origins.index.to_numpy()[:, None] + np.arange(1 - WINDOW, 1)
windows = {
    "unique_id": origins.index.repeat(WINDOW),
    "ds": positions.ravel(),
    "y": rows["y"].to_numpy()[positions.ravel()],
}
made = forecaster.predict(pd.DataFrame(windows))
freedom, centre, scale = (made[[f"NHITS-{name}"]].to_numpy() for name in ("df", "loc", "scale"))
panel.write(origins, centre + scale * stdtrit(freedom, panel.LEVELS))
