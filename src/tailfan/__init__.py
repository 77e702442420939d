"""Honest probability forecasts of share prices: ranges, volatility and risk."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tailfan.api.backtest import backtest as backtest
    from tailfan.api.fetch import fetch as fetch
    from tailfan.api.forecast import forecast as forecast
    from tailfan.api.inspect import inspect as inspect
    from tailfan.api.ledger import read_ledger as read_ledger
    from tailfan.api.reproduce import reproduce as reproduce
    from tailfan.api.risk import risk as risk
    from tailfan.api.trade import trade as trade
    from tailfan.api.tune import tune as tune
    from tailfan.core.errors import FitError as FitError
    from tailfan.core.errors import InputError as InputError
    from tailfan.core.errors import TailfanError as TailfanError
    from tailfan.models.gp.estimator import CensoredGPRegressor as CensoredGPRegressor

# Names load on first use, so that `tailfan --help` imports nothing heavy.
_HOMES = {
    "backtest": "api.backtest",
    "fetch": "api.fetch",
    "forecast": "api.forecast",
    "inspect": "api.inspect",
    "read_ledger": "api.ledger",
    "reproduce": "api.reproduce",
    "risk": "api.risk",
    "trade": "api.trade",
    "tune": "api.tune",
    "CensoredGPRegressor": "models.gp.estimator",
    "FitError": "core.errors",
    "InputError": "core.errors",
    "TailfanError": "core.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("tailfan")
    if name not in _HOMES:
        raise AttributeError(f"module 'tailfan' has no attribute {name!r}")
    return getattr(import_module(f"tailfan.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
