"""The `tailfan` command: a thin wrapper on the public functions."""

import gc
import logging
import os
import signal
import sys
from typing import Annotated

import typer

import tailfan
from tailfan.cli import daily_study, forecasting, intraday_study, prices, risk, trade, tune
from tailfan.cli.terminal import Messages, say
from tailfan.core.errors import InputError, TailfanError

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (
    forecasting.forecast,
    forecasting.backtest,
    risk.risk,
    trade.trade,
    tune.tune,
    prices.inspect,
    prices.fetch,
):
    app.command()(command)
studies = typer.Typer(no_args_is_help=True, help="Run a paper's whole study on your prices.")
studies.command()(daily_study.daily)
studies.command()(intraday_study.intraday)
app.add_typer(studies, name="reproduce")


def _version(wanted: bool) -> None:
    if wanted:
        print(f"tailfan {tailfan.__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Honest probability forecasts of share prices: ranges, volatility and risk. Try: tailfan forecast --demo"""


def run(arguments: list[str] | None = None) -> int:
    """Run a command and give its exit status: 0 done, 1 some symbols or fits failed, 2 bad input or usage."""
    logger, handler = logging.getLogger("tailfan"), Messages()
    logger.addHandler(handler)
    try:
        app(arguments, prog_name="tailfan")
    except TailfanError as error:
        say(f"error: {error}")
        return 2 if isinstance(error, InputError) else 1
    except SystemExit as stop:
        return int(stop.code or 0)
    finally:
        logger.removeHandler(handler)
    return 0


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The large libraries leave many lasting objects, which the collector would otherwise scan again and again.
    gc.set_threshold(200_000)
    status = run()
    gc.freeze()
    if status == 130:
        # Scratch files are gone by now, and a fit in a thread cannot be stopped, only waited for.
        say("interrupted")
        os._exit(status)
    sys.exit(status)
