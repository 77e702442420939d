"""What can go wrong, in the forms that users see."""

from dataclasses import dataclass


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
