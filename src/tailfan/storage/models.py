"""Saved models: the recipes, their fits and their calibration, in one file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from tailfan.calibration import OUTCOME, Calibrator
from tailfan.core.bars import input_names
from tailfan.core.errors import InputError
from tailfan.core.files import atomic
from tailfan.core.model import State
from tailfan.core.recipe import Recipe, distinct_members
from tailfan.core.versions import versions
from tailfan.engine.run import Run
from tailfan.engine.schedule import Stage
from tailfan.recipes.plain import from_plain, to_plain
from tailfan.storage import tensors

FORMAT = 1


@dataclass(frozen=True, eq=False)
class SavedModel:
    """`anchors` holds each symbol's last stamp and adjusted close, by which a later change of unit is seen."""

    recipes: Sequence[Recipe]
    horizons: tuple[int, ...]
    seed: int
    interval: str
    limit: float | None
    inputs: Sequence[str]
    anchors: Mapping[str, tuple[str, float]]
    stages: Sequence[Stage]

    @classmethod
    def of(cls, run: Run, horizons: tuple[int, ...], seed: int) -> Self:
        first = run.panel[0]
        anchors = {bars.symbol: (str(bars.times[-1]), float(bars.close[-1])) for bars in run.panel}
        return cls(run.recipes, horizons, seed, first.size, first.limit, input_names(run.panel), anchors, run.stages)

    def updated(self, later: Self) -> Self:
        """This model with what a run that loaded it has added. Symbols that the run lacked keep their fits."""
        stages = {stage.cutoff: stage for stage in (*self.stages, *later.stages)}
        return replace(self, limit=later.limit, anchors={**self.anchors, **later.anchors}, stages=[*stages.values()])


def save_model(model: SavedModel, path: Path) -> None:
    members, arrays, stages = distinct_members(model.recipes), dict[str, np.ndarray](), []
    names = [recipe.name for recipe in model.recipes]
    for number, stage in enumerate(model.stages):
        fits, calibrators = list[dict](), list[dict]()
        for (member, key), (columns, state) in stage.fits.items():
            if member in members:
                arrays |= {f"{number}/fit {len(fits)}/{name}": array for name, array in state.arrays.items()}
                fits.append(
                    {
                        "member": members.index(member),
                        "key": key,
                        "columns": columns,
                        "diagnostics": dict(state.diagnostics),
                    }
                )
        for name, calibrator in stage.calibrators.items():
            if name in names:
                prefix = f"{number}/calibrator {len(calibrators)}"
                arrays[f"{prefix}/counts"] = calibrator.counts
                arrays[f"{prefix}/waiting"] = np.frombuffer(calibrator.waiting.tobytes(), np.uint8)
                calibrators.append({"recipe": names.index(name), "day": str(calibrator.day)})
        stages.append({"cutoff": str(stage.cutoff), "fits": fits, "calibrators": calibrators})
    plain = vars(model) | {"recipes": [to_plain(recipe) for recipe in model.recipes], "stages": stages}
    with atomic(path) as scratch:
        scratch.write_bytes(tensors.pack(arrays, {"format": FORMAT, "versions": versions(), "model": plain}))


def load_model(path: Path) -> SavedModel:
    arrays, manifest = tensors.unpack(path, FORMAT)
    groups: dict[str, dict[str, np.ndarray]] = {}
    for name, array in arrays.items():
        number, owner, own = name.split("/", 2)
        groups.setdefault(f"{number}/{owner}", {})[own] = array
    try:
        plain = manifest["model"]
        recipes = from_plain(plain["recipes"])
        stages = [_stage(number, stage, recipes, groups) for number, stage in enumerate(plain["stages"])]
        return SavedModel(**plain | {"recipes": recipes, "horizons": tuple(plain["horizons"]), "stages": stages})
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: not a model that this tailfan can open: {error}") from error


def _stage(number: int, plain: dict, recipes: Sequence[Recipe], groups: dict[str, dict[str, np.ndarray]]) -> Stage:
    members, fits, calibrators = distinct_members(recipes), {}, {}
    for index, fit in enumerate(plain["fits"]):
        state = State(groups.get(f"{number}/fit {index}", {}), fit["diagnostics"])
        fits[members[fit["member"]], fit["key"]] = tuple(fit["columns"]), state
    for index, entry in enumerate(plain["calibrators"]):
        recipe, arrays = recipes[entry["recipe"]], groups[f"{number}/calibrator {index}"]
        waiting = np.frombuffer(arrays["waiting"].tobytes(), OUTCOME)
        calibrators[recipe.name] = Calibrator(
            recipe.calibration, arrays["counts"], np.datetime64(entry["day"]), waiting
        )
    return Stage(np.datetime64(plain["cutoff"]), fits, calibrators)
