"""Forecasting from a saved model: checking that the prices suit it, and saying where they have moved on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tailfan.api import arguments
from tailfan.api.arguments import Horizons, Models, PathLike
from tailfan.core.bars import Bars, input_names
from tailfan.core.errors import Failure, InputError, some
from tailfan.core.files import expanded
from tailfan.engine import schedule
from tailfan.storage.models import SavedModel, load_model


def open_saved(load: PathLike, model: Models | None, horizon: Horizons | None) -> tuple[SavedModel, tuple[int, ...]]:
    """The saved model, cut to the models asked for, and the horizons to show."""
    path = expanded(load)
    saved = load_model(path)
    if model is not None:
        held = {recipe.name: recipe for recipe in saved.recipes}
        asked = [getattr(one, "name", one) for one in arguments.listed(model)]
        typed = [name.strip() for text in asked for name in str(text).split(",")]
        names = dict.fromkeys(name if name in held else name.lower() for name in typed)
        if missing := [name for name in names if name not in held]:
            raise InputError(f"{path}: holds {', '.join(held)}, and not {missing[0]}")
        saved = replace(saved, recipes=[held[name] for name in names])
    horizons = saved.horizons if horizon is None else arguments.horizons(horizon)
    if lacking := [steps for steps in horizons if steps not in saved.horizons]:
        fitted = ",".join(map(str, saved.horizons))
        raise InputError(
            f"{path}: was fitted for --horizon {fitted}, and not for {lacking[0]}; save it again with both"
        )
    return saved, horizons


def adapt(saved: SavedModel, panel: Sequence[Bars]) -> tuple[list[Bars], list[Failure], list[str]]:
    """The panel as the saved model expects it, the symbols that it cannot forecast, and what the user should know."""
    first, cutoffs = panel[0], [stage.cutoff for stage in saved.stages]
    if first.size != saved.interval:
        raise InputError(f"{first.source}: has {first.size} bars, but the saved model was fitted on {saved.interval}")
    if input_names(panel) != list(saved.inputs):
        raise InputError(
            f"the saved model's --with and --events were {', '.join(saved.inputs) or 'none'}: give the same"
        )
    early = f"its prices end before {cutoffs[0]}, when the saved model was fitted, so the model has seen its future"
    failures = [Failure(bars.source, bars.symbol, early) for bars in panel if bars.times[-1] < cutoffs[0]]
    kept = [bars for bars in panel if bars.times[-1] >= cutoffs[0]]
    factors = {bars.symbol: _unit_change(saved, bars) for bars in kept}
    notes = []
    if changed := [symbol for symbol, factor in factors.items() if abs(np.log(factor)) > 0.2]:
        notes.append(f"the price unit of {some(changed)} has changed since the model was saved; forecasts use the new")
    if new := [bars.symbol for bars in kept if bars.symbol not in saved.anchors]:
        notes.append(
            f"the saved model has not seen {some(new)}: its pooled fits serve, and per-symbol ones are made now"
        )
    last, period = schedule.last_days(panel).max(), schedule.usual_refit(panel)
    fitted = max((cutoff for cutoff in cutoffs if cutoff <= last), default=last)
    if last >= pd.Timestamp(fitted) + schedule.period(period):
        notes.append(
            f"the saved model is stale: it was fitted on {fitted}, over {period} ago; fit it again with --save"
        )
    return [_rescaled(bars, factors[bars.symbol], saved.limit) for bars in kept], failures, notes


def _unit_change(saved: SavedModel, bars: Bars) -> float:
    """What brings the adjusted prices back to those of the fit, after a split, a dividend or a change of unit."""
    if bars.symbol not in saved.anchors:
        return 1.0
    stamp, close = saved.anchors[bars.symbol]
    row = np.flatnonzero(bars.times == np.datetime64(stamp))
    return close / bars.close[row[0]] if len(row) else 1.0


def _rescaled(bars: Bars, factor: float, limit: float | None) -> Bars:
    names = ("open", "high", "low", "close") if factor != 1 else ()
    prices: dict = {name: column * factor for name in names if (column := getattr(bars, name)) is not None}
    return replace(bars, **prices, limit=bars.limit or limit)
