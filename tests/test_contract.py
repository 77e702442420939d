import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cases import CASES, IDS, panel, recipe

from tailfan.contract import Contract, ContractError
from tailfan.core.filters import lagged
from tailfan.core.model import Feature

OTHER_PROCESS = """
import sys
from cases import CASES, IDS, panel, recipe
from tailfan.contract import Contract
for (name, intraday), label in zip(CASES, IDS):
    Contract(recipe(name), panel(intraday), jobs=1).reference.to_parquet(f"{sys.argv[1]}/{label}.parquet")
"""


@pytest.fixture(scope="module")
def other_process(tmp_path_factory):
    folder = tmp_path_factory.mktemp("other")
    subprocess.run([sys.executable, "-c", OTHER_PROCESS, folder], cwd=Path(__file__).parent, check=True)
    return folder


@pytest.fixture(scope="module", params=CASES, ids=IDS)
def contract(request):
    name, intraday = request.param
    return IDS[CASES.index(request.param)], Contract(recipe(name), panel(intraday))


def test_every_model_keeps_the_contract(contract):
    for check in contract[1].checks():
        check()


def test_another_process_gives_the_same_numbers(contract, other_process):
    label, own = contract
    pd.testing.assert_frame_equal(own.reference, pd.read_parquet(other_process / f"{label}.parquet"), check_exact=True)


@dataclass(frozen=True)
class Leak(Feature):
    kind: str

    def columns(self, bars, horizons):
        leaks = {
            "next return": 50 * lagged(bars.returns[::-1])[::-1],
            "whole-sample scaling": bars.returns / bars.returns.std(),
            "gap to the next row": np.diff(bars.days.astype(float), append=np.nan),
        }
        return {"leak": leaks[self.kind]}


@pytest.mark.parametrize("kind", ["next return", "whole-sample scaling", "gap to the next row"])
def test_a_leaky_feature_fails_the_look_ahead_check(kind):
    sound = recipe("bnn")
    (member,) = sound.members
    leaky = replace(sound, members=(replace(member, features=(*member.features, Leak(kind))),))
    with pytest.raises(ContractError, match="look-ahead"):
        Contract(leaky, panel(False)).the_future_does_not_matter()
