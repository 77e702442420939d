"""Every registered model, cut down to a size that tests can afford."""

from dataclasses import fields, is_dataclass, replace
from functools import cache

from support import prices

from tailfan.recipes.catalogue import NAMES, named

SMALL = {"epochs": 2, "steps": 50, "trees": 20}
INTRADAY_ONLY = [name for name, module in NAMES.items() if module == "intraday_paper"]
CASES = [(name, False) for name in NAMES if name not in INTRADAY_ONLY]
CASES += [(name, True) for name in ("naive", "garch", "ensemble", *INTRADAY_ONLY)]
IDS = [f"{name}-intraday" if intraday else name for name, intraday in CASES]


def shrunk(part):
    if isinstance(part, tuple):
        return tuple(map(shrunk, part))
    if not is_dataclass(part):
        return part
    return replace(part, **{one.name: SMALL.get(one.name) or shrunk(getattr(part, one.name)) for one in fields(part)})


def recipe(name):
    return shrunk(named(name))


@cache
def panel(intraday):
    return prices(("AAA", "BBB"), days=50 if intraday else 330, intraday=intraday)
