"""The intraday paper's models. Each forecasts returns, and has a twin that forecasts realised volatility."""

from dataclasses import dataclass, replace

from tailfan.core.model import Feature, Model, Target
from tailfan.core.recipe import Member, Recipe
from tailfan.features.nmp.inputs import NmpOutput, Observed
from tailfan.features.nmp.market import HISTORY
from tailfan.features.nmp.targets import LastVolatility, NmpReturn, NmpVolatility
from tailfan.features.returns import Returns
from tailfan.models.baselines.naive import Naive
from tailfan.models.chain.correction import Correction
from tailfan.models.chain.curves import CensoredCurve, Curve, PlainCurve
from tailfan.models.chain.diffusion import Diffusion
from tailfan.models.chain.learners import ArdProcess, Perceptron
from tailfan.models.chain.model import ReturnChain, VolatilityChain

Pair = dict[str, Recipe]


def _recipe(name: str, model: Model, features: tuple[Feature, ...], target: Target) -> Recipe:
    return Recipe(name, (Member(model, features, target, history=HISTORY),))


@dataclass(frozen=True)
class Design:
    """The choices that the study leaves to its user. Each method gives a recipe for each quantity.

    `high` is what the high subset is split on. `upper` and `cap` are an artificial upper price, given or as a
    training quantile, at which the censored process's training prices are cut off.
    """

    high: str = "price"
    upper: float | None = None
    cap: float | None = None

    def models(self) -> list[Pair]:
        return [self.gp_cprice(), self.gp_direct(), self.mlp_cprice(), self.nmp(), self.persistence()]

    def gp_cprice(self) -> Pair:
        return self._chain("gp-cprice", Correction(ArdProcess(), high=self.high), CensoredCurve())

    def mlp_cprice(self) -> Pair:
        """The paper gives its networks no high subset, and they do better without one."""
        return self._chain("mlp-cprice", Correction(Perceptron(11), high="none"), PlainCurve(Perceptron(8)))

    def gp_direct(self) -> Pair:
        features, single = (NmpOutput(self.upper),), Correction(ArdProcess(), hours=0.0, high="none")
        return {
            "return": _recipe("gp-direct", ReturnChain(CensoredCurve(), cap=self.cap), features, NmpReturn()),
            "volatility": _recipe("gp-direct", VolatilityChain(single), features, NmpVolatility()),
        }

    def nmp(self) -> Pair:
        return {
            "return": _recipe("nmp", Diffusion(), (NmpOutput(),), NmpReturn()),
            "volatility": _recipe("nmp", VolatilityChain(), (NmpOutput(),), NmpVolatility()),
        }

    def persistence(self) -> Pair:
        return {
            "return": _recipe("persistence", Naive(), (NmpOutput(),), NmpReturn()),
            "volatility": _recipe("persistence", Naive(), (Returns(),), LastVolatility()),
        }

    def ablations(self) -> list[Pair]:
        """`gp-cprice` with one part changed. Censoring plays no part in volatility."""
        whole, curve = Correction(ArdProcess(), high=self.high), CensoredCurve()
        other = "price" if self.high == "volatility" else "volatility"
        return [
            self._chain("no correction", None, curve),
            {"return": self._chain("no censoring", whole, CensoredCurve(censoring=False))["return"]},
            self._chain("no high subset", replace(whole, high="none"), curve),
            self._chain(f"high subset by {other}", replace(whole, high=other), curve),
            self._chain("no recent history", replace(whole, history=False), curve),
        ]

    def _chain(self, name: str, correction: Correction | None, curve: Curve) -> Pair:
        features = (NmpOutput(self.upper), Observed())
        return {
            "return": _recipe(name, ReturnChain(curve, correction, cap=self.cap), features, NmpReturn()),
            "volatility": _recipe(name, VolatilityChain(correction), features, NmpVolatility()),
        }


def gp_cprice() -> Recipe:
    return Design().gp_cprice()["return"]


def gp_direct() -> Recipe:
    return Design().gp_direct()["return"]


def mlp_cprice() -> Recipe:
    return Design().mlp_cprice()["return"]


def nmp() -> Recipe:
    return Design().nmp()["return"]


def persistence() -> Recipe:
    return Design().persistence()["return"]
