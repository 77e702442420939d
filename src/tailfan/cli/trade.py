"""The command that trades."""

from typing import Annotated

from typer import Argument, Option

import tailfan
from tailfan.cli.options import Folder
from tailfan.cli.terminal import show


def trade(
    run: Annotated[str, Argument(metavar="RUN_DIR", help="A folder that backtest wrote.")],
    *,
    out: Folder,
    model: Annotated[str | None, Option(metavar="NAME", help="Whose forecasts.  [default: the run's first]")] = None,
    horizon: Annotated[int | None, Option(metavar="N", help="Which horizon.  [default: the run's shortest]")] = None,
    rule: Annotated[str, Option(metavar="A,B", help="The rules to try.")] = "volatility,kelly,threshold",
    target: Annotated[str, Option(metavar="10%", help="The volatility rule's yearly target.")] = "10%",
    kelly: Annotated[float, Option(metavar="X", help="The fraction of the Kelly bet.")] = 0.25,
    threshold: Annotated[str, Option(metavar="55%", help="How likely a rise or fall must be to trade.")] = "55%",
    leverage: Annotated[float, Option(metavar="X", help="The cap on long plus short, over equity.")] = 1.0,
    long_only: Annotated[bool, Option("--long-only", help="Never sell short.")] = False,
    cost_bps: Annotated[
        float | None, Option(metavar="N", help="A flat cost per trade.  [default: 10, unless costs are itemised]")
    ] = None,
    commission_bps: Annotated[float | None, Option(metavar="N", help="Commission per trade.")] = None,
    buy_tax_bps: Annotated[float | None, Option(metavar="N", help="Tax on purchases.")] = None,
    sell_tax_bps: Annotated[float | None, Option(metavar="N", help="Tax on sales.")] = None,
    spread_bps: Annotated[float | None, Option(metavar="N", help="The bid-ask spread; a trade pays half.")] = None,
    slippage_bps: Annotated[float | None, Option(metavar="N", help="Slippage per trade.")] = None,
    capital: Annotated[
        float | None, Option(metavar="AMOUNT", help="Starting equity in the prices' unit. Turns market impact on.")
    ] = None,
    impact: Annotated[float | None, Option(metavar="X", help="The square-root law's factor.  [default: 1]")] = None,
    borrow: Annotated[str, Option(metavar="RATE", help="The yearly fee on shorts and borrowed cash.")] = "0.5%",
    interest: Annotated[str, Option(metavar="RATE", help="The yearly rate on cash.")] = "0%",
    limit: Annotated[str | None, Option(metavar="10%", help="The daily price limit.  [default: the run's]")] = None,
) -> None:
    """Trade a backtest's forecasts with costs, beside buy-and-hold."""
    show(tailfan.trade(**locals()))
