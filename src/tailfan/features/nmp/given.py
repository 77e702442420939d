"""A user's own prediction table, in place of the built-in one."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tailfan.core.bars import Bars
from tailfan.features.nmp.market import Step


@dataclass(frozen=True, eq=False)
class PredictedBars(Bars):
    """Bars with a table of `issue`, `valid`, `price`, `return`, `volume` and `variance`, NaN where it gives none.

    `issue` is the earliest stamp of a bar by whose end the row was known. Rows are in order of it.
    """

    nmp: pd.DataFrame = field(default_factory=pd.DataFrame)


def override(bars: PredictedBars, step: Step) -> tuple[Step, np.ndarray]:
    """`step` with what the table's latest row for each target says, and where the table had such a row."""
    wanted = pd.DataFrame({"issue": bars.times, "valid": step.valid})
    rows = pd.merge_asof(wanted, bars.nmp.assign(issued=bars.nmp["issue"]), on="issue", by="valid")
    found = rows["issued"].notna().to_numpy()
    # A price is quoted as the share traded at the issue, whatever split has come since.
    at = np.maximum(np.searchsorted(bars.times, np.where(found, rows["issued"], bars.times), side="right") - 1, 0)
    price = np.log(rows["price"].to_numpy() / bars.traded[at] * bars.close[at] / bars.close)
    stretch = np.nan_to_num(rows["variance"].to_numpy() / (step.within + step.gap), nan=1.0)
    return replace(
        step,
        price=np.where(np.isnan(price), step.price, price),
        change=np.nan_to_num(rows["return"].to_numpy()),
        within=step.within * stretch,
        gap=step.gap * stretch,
        volume=np.where(rows["volume"].isna(), step.volume, rows["volume"]),
    ), found
