"""What can go wrong, in the forms that users see."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType


class TailfanError(Exception):
    """Base of every error that tailfan raises on purpose. The message is one line, written for users."""


class InputError(TailfanError, ValueError):
    """Bad input or usage. The message names the file, the cause and, where there is one, the fix."""


class FitError(TailfanError):
    """A model could not be fitted to the data that it was given."""


@dataclass(frozen=True)
class Failure:
    """A symbol or a fit that was left out while the rest of a run went on."""

    source: str
    symbol: str
    reason: str
    model: str | None = None

    def __str__(self) -> str:
        return ": ".join(part for part in (self.source, self.symbol, self.model, self.reason) if part)


def some(symbols: Sequence[str]) -> str:
    """The first few symbols, for a message."""
    return ", ".join(symbols[:5]) + (f" and {len(symbols) - 5:,} more" if len(symbols) > 5 else "")


def extra(module: str, name: str) -> ModuleType:
    """Import a module of the optional extra called `name`, or say how to install it."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f'this needs {module}: in a clone of tailfan, run pip install ".[{name}]"') from None
