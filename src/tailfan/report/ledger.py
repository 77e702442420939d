"""The ledger, for people."""

from pathlib import Path

import pandas as pd

from tailfan.report.backtest import calibration_sections, metrics_table
from tailfan.report.page import Page, Section
from tailfan.report.text import Columns, count, display

GUIDE = "Outcomes should fall in the 95% range 95% of the time, and under the 1% quantile 1% of the time."


def evening(added: int, repeated: int, scored: int) -> str:
    """What one run changed."""
    kept = f" ({repeated:,} had been issued before, and stay as they were)" if repeated else ""
    return f"Ledger: added {count(added, 'forecast')}{kept}, and scored {scored:,}."


def standing(folder: Path, record: pd.DataFrame) -> str:
    issued, scored = record["forecasts"].sum(), record["n"].sum()
    return f"{folder} holds {count(issued, 'forecast')}: {scored:,} scored and {issued - scored:,} waiting."


def record_table(record: pd.DataFrame) -> pd.DataFrame:
    columns: Columns = {
        "model": ("model", "{}"),
        "horizon": ("bars", "{}"),
        "n": ("scored", "{:,}"),
        "picp": ("in 95% range", "{:.1%}"),
        "below_99": ("under 1% quantile", "{:.1%}"),
        "crps_return": ("CRPS", "{:.3%}"),
    }
    return display(record[record["n"] > 0], columns)


def page(folder: Path, record: pd.DataFrame, known: pd.DataFrame, metrics: pd.DataFrame) -> Page:
    sections = []
    if len(known):
        sections = [
            Section("Track record", GUIDE, [record_table(record)]),
            *calibration_sections(known),
            Section(
                "Metrics by symbol", "Errors and widths are in the unit of each forecast.", [metrics_table(metrics)]
            ),
        ]
    return Page("Forecasts as issued", [standing(folder, record)], sections)
