"""What the time-series models read: one symbol's whole run of returns."""

import numpy as np

from tailfan.core.windows import Windows


def past_returns(windows: Windows) -> np.ndarray:
    """The feature "return" of each bar but the first."""
    (history,) = windows.histories
    return history.features[1:, windows.names.index("return")].astype(float)
