"""A short test of a live forecast's model on the same prices, for its report."""

from dataclasses import replace

import numpy as np

from tailfan.api.running import Setup
from tailfan.core.errors import TailfanError
from tailfan.engine.run import Run, historical
from tailfan.metrics.comparison import BASELINES
from tailfan.recipes.catalogue import named

MOST_SYMBOLS = 20  # The test is a second fit, which a large panel should not have to wait for.
_BARS = 750


def track_record(setup: Setup) -> Run | None:
    """The first model and the baselines over the last 750 bars or 30%, fitted once before them.

    There is none for a saved model, a large panel, or too short a history since the recipe was tuned.
    """
    recipe, longest = setup.recipes[0], max(setup.panel, key=len)
    if setup.saved or len(setup.panel) > MOST_SYMBOLS or recipe.members[0].target.quantity != "return":
        return None
    start = longest.days[-min(_BARS, int(0.3 * len(longest)))]
    if recipe.tuned_until:
        start = max(start, np.datetime64(recipe.tuned_until) + 1)
    if start >= longest.days[-1]:
        return None
    recipes = [recipe, *(named(name) for name in BASELINES if name != recipe.name)]
    trial = replace(setup, recipes=recipes, failures=[], notes=())
    try:
        run = trial.run("backtest", lambda walk: historical(walk, start, "never"), True, refit="never")
    except TailfanError:
        return None
    return run if run.table.loc[run.table["model"] == recipe.name, "actual"].notna().any() else None
