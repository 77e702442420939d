"""The types and ranges that settings must keep to, so that a slip in a recipe file is named when it is read."""

import math
import re
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from datetime import date
from inspect import isabstract
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from tailfan.core.errors import InputError
from tailfan.core.model import Part
from tailfan.core.recipe import Member, Recipe

# By the name of a built-in setting, ends included. Any other is positive if its default is, and at most a billion.
_RANGES: dict[str, tuple[float, float]] = {
    **dict.fromkeys(("hidden", "units", "window"), (1, 2048)),
    **dict.fromkeys(("layers", "heads", "depth"), (1, 16)),
    **dict.fromkeys(("anchors", "search_anchors"), (2, 2048)),
    **dict.fromkeys(("epochs", "trees", "passes", "evaluations", "iterations"), (1, 10_000)),
    **dict.fromkeys(("draws", "samples"), (2, 10_000)),
    **dict.fromkeys(("dropout", "validation", "least"), (0, 0.9)),
    **dict.fromkeys(("quantile", "cap"), (0.01, 1)),
    **dict.fromkeys(("surprise", "weight", "kl_weight", "hours"), (0, 1e6)),
    **dict.fromkeys(("rows", "search_rows", "memory"), (10, 10**7)),
    "batch": (1, 65_536),
    "columns": (0.01, 1),
    "days": (1, 36_500),
    "half_life": (1, 1e6),
    "most": (0, 10),
    "paths": (100, 10**6),
    "rate": (1e-6, 1),
    "restarts": (0, 100),
    "seed": (0, 2**63),
    "steps": (1, 10**6),
    "warm_up": (0, 36_500),
}
_CHOICES = {"high": Literal["price", "volatility", "none"]}
_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}


def limits(kind: type[Part], name: str) -> tuple[float, float]:
    """The least and greatest value of a numeric setting. Nothing is known of those in users' own classes."""
    if not _built_in(kind):
        return -math.inf, math.inf
    if name.endswith("_sd"):
        return 1e-6, 100
    default = getattr(kind, name, None)
    return _RANGES.get(name, (1e-9 if isinstance(default, int | float) and default > 0 else -1e9, 1e9))


def checked(kind: type[Part], settings: Mapping[str, Any]) -> Part:
    """The part with these settings, or an `InputError` that names the first which is wrong."""
    if isabstract(kind) or not is_dataclass(kind):
        raise InputError(f"{kind.__name__} is a family of kinds: name one of them")
    known, hints = {field.name: field for field in fields(kind)}, get_type_hints(kind)
    for name, field in known.items():
        if name not in settings and field.default is MISSING and field.default_factory is MISSING:
            raise InputError(f"{kind.__name__} needs the setting {name}")
    for name, value in settings.items():
        if name not in known:
            raise InputError(f"{kind.__name__} has no setting {name!r}; it has {', '.join(known) or 'none'}")
        hint = _CHOICES.get(name, hints[name]) if _built_in(kind) else hints[name]
        if not _fits(value, hint):
            raise InputError(f"{name} of {kind.__name__} must be {_describe(hint)}, but is {_show(value)}")
        low, high = limits(kind, name)
        for one in value if isinstance(value, tuple) else [value]:
            if type(one) in (int, float) and not low <= one <= high:
                span = f"from {low:g} to {high:,.10g}" if low != 1e-9 else f"above 0 and at most {high:,.10g}"
                raise InputError(f"{name} of {kind.__name__} must be {span}, but is {_show(value)}")
    part = kind(**settings)
    if fault := _fault(part):
        raise InputError(fault)
    return part


def _built_in(kind: type) -> bool:
    return kind.__module__.startswith("tailfan.")


def _fault(part: Part) -> str | None:
    """What is wrong with settings that are each of the right type and size."""
    if isinstance(part, Member) and not part.features:
        return "a Member needs at least one feature"
    if not isinstance(part, Recipe):
        return None
    if not part.name.strip() or not part.members:
        return "a Recipe needs a name and at least one member"
    weights = [one.weight if isinstance(one.weight, tuple) else (one.weight,) * 3 for one in part.members]
    if not all(map(sum, zip(*weights, strict=True))):
        return "the members' weights must not all be 0 at any horizon"
    if len({one.target.quantity for one in part.members}) > 1:
        return "the members' targets must all forecast the same quantity"
    if part.tuned_until is not None and not _is_date(part.tuned_until):
        return f'tuned_until must be a date in the form "2015-01-31", but is {_show(part.tuned_until)}'
    return None


def _is_date(text: str) -> bool:
    try:
        return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", text) and date.fromisoformat(text))
    except ValueError:
        return False


def _fits(value: Any, hint: Any) -> bool:
    origin, options = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(_fits(value, option) for option in options)
    if origin is Literal:
        return value in options
    if origin is tuple:
        if not isinstance(value, tuple):
            return False
        options = options[:1] * len(value) if options[-1] is ... else options
        return len(value) == len(options) and all(map(_fits, value, options))
    if hint in (int, float):
        return type(value) in (int, hint)
    return hint is Any or not isinstance(hint, type) or isinstance(value, hint)


def _describe(hint: Any) -> str:
    origin, options = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return " or ".join(_describe(option) for option in options if option is not NoneType)
    if origin is Literal:
        return " or ".join(map(repr, options))
    if origin is tuple:
        return f"a list{'' if options[-1] is ... else f' of {len(options)}'} with each item {_describe(options[0])}"
    return _WORDS.get(hint, f"a table of a {hint.__name__} kind")


def _show(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_show, value[:5]))}{', ...' * (len(value) > 5)}]"
    return type(value).__name__ if isinstance(value, Part) else (repr if isinstance(value, str) else str)(value)[:60]
