"""Which settings are searched. Each moves by a factor from its starting value, so the start is the space's centre."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from tailfan.core.model import Part
from tailfan.core.recipe import Recipe
from tailfan.recipes.settings import limits

# The largest factor, either way, by a setting's name. Counts of random draws trade only time for noise, and stay.
_REACH = {
    **dict.fromkeys(("hidden", "units", "layers", "heads", "depth", "steps", "epochs", "batch", "trees"), 2.0),
    **dict.fromkeys(("anchors", "rows", "columns", "dropout", "clip", "most", "days", "hours"), 2.0),
    **dict.fromkeys(("rate", "leaf", "length", "memory", "half_life", "trust", "surprise", "weight"), 4.0),
    **dict.fromkeys(("drift", "kl_weight", "least"), 10.0),
}
_PRIOR_REACH = 4.0
Path = tuple[str | int, ...]


@dataclass(frozen=True)
class Setting:
    """A number, or numbers that move together, at a `path` of fields and positions in a recipe."""

    label: str
    path: Path
    start: Any
    reach: float
    limits: tuple[float, float]

    def at(self, factor: float) -> Any:
        def moved(start: float) -> float:
            value = min(max(start * factor, self.limits[0]), self.limits[1])
            return max(round(value), 1) if isinstance(start, int) else float(f"{value:.3g}")

        if factor == 1:
            return self.start
        return tuple(map(moved, self.start)) if isinstance(self.start, tuple) else moved(self.start)


def settings(recipe: Recipe) -> list[Setting]:
    """The recipe's searchable settings. One that is 0 is switched off, and stays so."""
    found = list(_within(recipe, ()))
    # Weights are relative, so the first member's is the unit.
    found = [one for one in found if one.path != ("members", 0, "weight")]
    labels = [one.label for one in found]
    return [
        replace(one, label=f"{one.label} {labels[: index + 1].count(one.label)}")
        if labels.count(one.label) > 1
        else one
        for index, one in enumerate(found)
    ]


def _within(part: Any, path: Path) -> Iterator[Setting]:
    for field in fields(part):
        name, value = field.name, getattr(part, field.name)
        items = value if isinstance(value, tuple) else (value,)
        reach = _PRIOR_REACH if name.endswith("_sd") else _REACH.get(name)
        if reach and any(items) and all(type(item) in (int, float) for item in items):
            owner = type(part.model if name == "weight" and hasattr(part, "model") else part)
            start = float(value) if field.type is float else value
            yield Setting(f"{owner.__name__}.{name}", (*path, name), start, reach, limits(type(part), name))
        for index, item in enumerate(items):
            if isinstance(item, Part):
                yield from _within(item, (*path, name, index) if isinstance(value, tuple) else (*path, name))


def varied(recipe: Recipe, values: Mapping[Setting, Any]) -> Recipe:
    """The recipe with these values."""
    for setting, value in values.items():
        recipe = _replaced(recipe, setting.path, value)
    return recipe


def _replaced(whole: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    if isinstance(step := path[0], int):
        return (*whole[:step], _replaced(whole[step], path[1:], value), *whole[step + 1 :])
    return replace(whole, **{step: _replaced(getattr(whole, step), path[1:], value)})
