"""The two papers' studies."""

from typing import Any

from tailfan.api.results import Result
from tailfan.core.errors import InputError


def reproduce(study: str, source: Any = None, **options: Any) -> Result:
    """Run the "daily" or the "intraday" paper's study on `source`.

    The options are those of `tailfan.api.daily_study.daily` and `tailfan.api.intraday_study.intraday`.
    """
    if study == "daily":
        from tailfan.api.daily_study import daily

        return daily(source, **options)
    if study == "intraday":
        from tailfan.api.intraday_study import intraday

        return intraday(source, **options)
    raise InputError(f"the study must be 'daily' or 'intraday', not {str(study)[:40]!r}")
