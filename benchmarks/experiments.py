"""Score `ensemble` against `garch` on panels of real prices, and change one thing at a time.

    python benchmarks/experiments.py PANEL... [--start DATE] [--end DATE] [--changes] [--alone N] [--years N]

To choose a setting, run with `--changes --start 2008-01-01 --end 2015-01-01`, so that the later years stay unseen.
`--alone N` runs N shares of each panel one at a time. `--years N` leaves only N years of history before the start.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import pandas as pd
from scoring import against, cell

import tailfan
from tailfan.recipes.catalogue import named
from tailfan.recipes.sound import FEATURES

FIGURES = ("crps", "tail", "upper", "wins", "c95", "v99", "reference_v99")


def changes():
    """The default recipe, and versions of it that differ in one respect."""
    whole = named("ensemble")
    network, partner = whole.members

    def with_network(name, **changed):
        return replace(whole, name=name, members=(replace(network, **changed), partner))

    yield whole
    yield with_network("another seed", seed=1)
    yield replace(whole, name="no calibration", calibration=None)
    yield replace(whole, name="no har", members=(network,))
    yield replace(whole, name="garch for har", members=(network, replace(named("garch").members[0], weight=0.15)))
    yield with_network("no market", market=())
    yield with_network("no leanings", model=replace(network.model, leanings=()))
    yield with_network("full conviction", model=replace(network.model, conviction=1.0))
    yield with_network("a quarter of the steps", model=replace(network.model, steps=100))
    yield with_network("two hidden layers", model=replace(network.model, hidden=(32, 16)))
    for dropped in ("Timing", "Recurrence"):
        yield with_network(f"no {dropped}", features=tuple(one for one in FEATURES if type(one).__name__ != dropped))


def scores(path, recipes, arguments):
    prices = pd.read_csv(path, parse_dates=["date"])
    prices = prices[prices["date"] < (arguments.end or "2200")]
    if arguments.years:
        prices = prices[prices["date"] >= pd.Timestamp(arguments.start) - pd.DateOffset(years=arguments.years)]
    groups = [rows for _, rows in prices.groupby("symbol")][: arguments.alone] if arguments.alone else [prices]
    options = {"model": [*recipes, "garch"], "start": arguments.start, "horizon": arguments.horizon}
    table = pd.concat(tailfan.backtest(group, **options).to_frame() for group in groups)
    models = dict(list(table.groupby("model")))
    return {recipe.name: against(models[recipe.name], models["garch"]) for recipe in recipes}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("panels", nargs="+", type=Path)
    parser.add_argument("--start", default="2015-01-01")
    parser.add_argument("--end")
    parser.add_argument("--horizon", default="1,5,20")
    parser.add_argument("--changes", action="store_true")
    parser.add_argument("--alone", type=int)
    parser.add_argument("--years", type=int)
    arguments = parser.parse_args()
    recipes = list(changes()) if arguments.changes else [named("ensemble")]
    found = {path.name.split(".")[0]: scores(path, recipes, arguments) for path in arguments.panels}
    rows = {} if arguments.changes else {panel: own["ensemble"] for panel, own in found.items()}
    for recipe in recipes:
        rows[recipe.name if arguments.changes else "mean"] = sum(own[recipe.name] for own in found.values()) / len(
            found
        )
    print(f"| | {' | '.join(FIGURES)} |\n|---{'|---' * len(FIGURES)}|")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(cell(row[one], {'crps': 4, 'wins': 2}.get(one, 3)) for one in FIGURES)} |")


if __name__ == "__main__":
    main()
