"""Recipes as plain data, for TOML and JSON. Only known classes are built; a file never names code to import."""

import tomllib
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import tomli_w

from tailfan.core.errors import InputError
from tailfan.core.model import Part
from tailfan.core.recipe import Recipe
from tailfan.recipes import catalogue
from tailfan.recipes.settings import checked


def to_plain(value: Any) -> Any:
    """A part as nested dicts and lists, each dict with its class under "kind". Settings of None are left out."""
    if isinstance(value, tuple):
        return [to_plain(item) for item in value]
    if not isinstance(value, Part):
        return value
    settings = {field.name: getattr(value, field.name) for field in fields(value)}  # type: ignore[arg-type]
    return {"kind": type(value).__name__} | {name: to_plain(one) for name, one in settings.items() if one is not None}


def from_plain(value: Any) -> Any:
    """The inverse of `to_plain`."""
    if isinstance(value, list):
        return tuple(from_plain(item) for item in value)
    if not isinstance(value, dict):
        return value
    if "kind" not in value:
        raise InputError('every table needs a kind, as in kind = "Member"')
    kind = _kind(str(value["kind"]))
    return checked(kind, {name: from_plain(one) for name, one in value.items() if name != "kind"})


def _kind(name: str) -> type[Part]:
    for model in ("ensemble", *catalogue.NAMES):
        if name in Part.kinds:
            break
        catalogue.named(model)
    if name not in Part.kinds:
        guess = "".join(f" (did you mean {match}?)" for match in get_close_matches(name, Part.kinds, 1))
        raise InputError(f"unknown kind {name!r}{guess}; if it is a class of your own, import it first")
    return Part.kinds[name]


def to_toml(recipe: Recipe) -> str:
    return tomli_w.dumps(to_plain(recipe))


def read_recipe(path: Path) -> Recipe:
    """The recipe in a TOML file."""
    try:
        recipe = from_plain(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a recipe: {error}") from error
    if not isinstance(recipe, Recipe):
        raise InputError(f"{path}: not a recipe: its kind is {type(recipe).__name__}")
    return recipe
