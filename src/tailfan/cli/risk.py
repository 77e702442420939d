"""The command that measures risk."""

from typing import Annotated, Any

from typer import Option

import tailfan
from tailfan.cli.options import FITTING, Demo, Folder, Load, Sources, taking
from tailfan.cli.terminal import show


def _text(metavar: str, meaning: str) -> Any:
    return Option(metavar=metavar, help=meaning)


@taking(FITTING)
def risk(
    sources: Sources = None,
    *,
    out: Folder,
    demo: Demo = False,
    positions: Annotated[str | None, _text("FILE", "Columns symbol and value, or shares; a short is negative.")] = None,
    horizon: Annotated[str | None, _text("1,10", "Bars ahead.  [default: 1,10]")] = None,
    level: Annotated[str | None, _text("95,99.9", "Levels to add to 97.5% and 99%.")] = None,
    model: Annotated[str | None, _text("NAME", "A model's name or a recipe file.  [default: ensemble]")] = None,
    load: Load = None,
    start: Annotated[str | None, _text("DATE", "Test the portfolio's figures from this date on.")] = None,
    rate: Annotated[list[str] | None, _text("USDZAR=FILE", "An exchange rate's history, here rand per dollar.")] = None,
    currency: Annotated[str | None, _text("CODE", "The currency to report in.")] = None,
    target_vol: Annotated[str | None, _text("10%", "Size for this yearly volatility.  [default: 10%]")] = None,
    target_es: Annotated[str | None, _text("2%", "Size for this 97.5% shortfall at the shortest horizon.")] = None,
    cap: Annotated[
        str | None, _text("20%", "The most in one position.  [default: 20%, or 2 / holdings if more]")
    ] = None,
    leverage: Annotated[float, _text("N", "The most in all positions, as a multiple of capital.")] = 1.0,
    capital: Annotated[float | None, _text("N", "The money to size for.  [default: the gross value]")] = None,
    participation: Annotated[str, _text("20%", "The share of daily volume that a liquidation takes.")] = "20%",
    scenarios: Annotated[bool, Option("--scenarios", help="Write the joint scenarios as tables of returns.")] = False,
    **options: Any,
) -> None:
    """Measure value at risk and expected shortfall, and size positions."""
    inputs: dict = {"demo": demo, "positions": positions, "rate": rate, "currency": currency, "model": model}
    figures: dict = {"horizon": horizon, "level": level, "start": start, "participation": participation}
    sizes: dict = {"target_vol": target_vol, "target_es": target_es, "cap": cap, "leverage": leverage}
    inputs["load"] = load
    show(tailfan.risk(sources, **inputs, **figures, **sizes, capital=capital, scenarios=scenarios, out=out, **options))
