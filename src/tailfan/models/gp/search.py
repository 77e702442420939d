"""Finds the kernel of greatest evidence with few evaluations at full size, where each costs n³.

L-BFGS-B runs from every start on a small sample of the rows. Newton steps then carry the best result to all of them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from tailfan.core.errors import FitError, InputError
from tailfan.models.gp.evidence import Evidence, Solution
from tailfan.models.gp.kernel import Kernel

NEWTON_STEPS = 200
LONGEST_STEP = 2.0
DORMANT_LENGTH = 5.0
NEAR = 0.2


@dataclass(frozen=True)
class Search:
    """How a kernel is learned.

    `ard` gives each input a length of its own. L-BFGS-B runs from one fixed start and `restarts` random ones, on
    `restart_rows` rows. The result is refined on `rows` rows (all, if None) until a step would add less than
    `tolerance` to the log evidence. No length falls under `shortest` times the typical distance between rows, and the
    noise variance never under `least_noise` times the signal's.
    """

    ard: bool = False
    restarts: int = 1
    restart_rows: int = 300
    rows: int | None = 1000
    tolerance: float = 1e-3
    shortest: float = 1e-3
    least_noise: float = 1e-10

    def __post_init__(self) -> None:
        if self.restarts < 0 or self.restart_rows < 2 or (self.rows is not None and self.rows < 2):
            raise InputError("a Gaussian process needs 0 or more restarts, and 2 or more rows to search on")


class _Objective:
    """The evidence at a point: the logs of the relative lengths, of noise / signal and of the relative noise.

    Without censored rows the last has a closed-form optimum, which is used whatever the point says.
    """

    def __init__(self, evidence: Evidence, spreads: np.ndarray, variance: float) -> None:
        self.evidence, self.spreads, self.variance = evidence, spreads, variance
        self.uncensored = not len(evidence.sides)

    def kernel(self, point: np.ndarray) -> Kernel:
        noise = self.variance * np.exp(point[-1])
        return Kernel(self.spreads * np.exp(point[:-2]), float(noise / np.exp(point[-2])), float(noise))

    def solve(self, point: np.ndarray) -> Solution:
        return self.evidence.solve(self.kernel(point), rescale=self.uncensored)

    def derivatives(self, solution: Solution, exact: bool = True) -> tuple[np.ndarray, np.ndarray]:
        gradient, information = self.evidence.derivatives(solution, exact)
        chain = np.eye(len(gradient))
        chain[-2:, -2:] = [[-1, 0], [1, 1]]
        gradient, information = chain @ gradient, chain @ information @ chain.T
        if self.uncensored:
            information -= np.outer(information[-1], information[-1]) / information[-1, -1]
            gradient[-1] = 0.0
        return gradient, information

    def loss(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """Per row, so that the first step of L-BFGS-B, which is the gradient itself, stays short."""
        size = len(self.evidence.labels)
        solution = self.solve(point)
        return -solution.evidence / size, -self.derivatives(solution)[0] / size


def learn(inputs: np.ndarray, labels: np.ndarray, censored: np.ndarray, search: Search, seed: int) -> Solution:
    """The best kernel, solved on the rows that were searched."""
    random = np.random.default_rng(seed)
    order, variance = random.permutation(len(labels)), float(np.mean(labels**2))
    if not variance > 0:
        raise FitError("the labels do not vary")
    variances = inputs.var(axis=0) * (np.ptp(inputs, axis=0) > 0)
    spreads = np.sqrt(variances * len(variances) if search.ard else variances.sum(keepdims=True))
    spreads[spreads == 0] = 1.0

    rows = min(len(labels), search.rows or len(labels))

    def objective(size: int) -> _Objective:
        sample = np.sort(order[:size])
        return _Objective(Evidence(inputs[sample], labels[sample], censored[sample]), spreads, variance)

    bounds = np.log([(search.shortest, 1e5)] * len(spreads) + [(search.least_noise, 1e8), (1e-12, 1e3)])
    starts = np.zeros((1 + search.restarts, len(bounds)))
    starts[:, :-2] = np.append(-0.5, random.uniform(-2.5, 1.5, search.restarts))[:, None]
    starts[:, -2] = starts[:, -1] = np.append(-1.0, random.uniform(-5.0, 0.0, search.restarts))
    point = _restart(objective(min(search.restart_rows, rows)), starts.clip(*bounds.T), bounds)
    if search.restart_rows < rows:
        # The evidence is flat where an input or the whole signal is switched off, and more rows may show it to matter.
        if len(spreads) > 1:
            point[:-2] = point[:-2].clip(max=np.log(DORMANT_LENGTH))
        point[-2] = min(point[-2], np.log(100.0))
    return _refine(objective(rows), point.clip(*bounds.T), bounds, search.tolerance)


def _restart(objective: _Objective, starts: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    results, errors = [], []
    options = {"ftol": 1e-6, "gtol": 1e-5, "maxfun": 100}
    for start in starts:
        try:
            results.append(minimize(objective.loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options))
        except FitError as error:
            errors.append(error)
    if not results:
        raise errors[0]
    return min(results, key=lambda result: result.fun).x


def _refine(objective: _Objective, point: np.ndarray, bounds: np.ndarray, tolerance: float) -> Solution:
    """Damped Newton steps on the average information, with a BFGS correction from the latest step.

    Gradients are estimated where that is cheaper. One exact gradient near the optimum anchors those that follow.
    """
    solution, damping = objective.solve(point), 1e-3
    gradient, curvature = objective.derivatives(solution, exact=False)
    anchored = not objective.evidence.can_estimate(solution.kernel)
    for _ in range(NEWTON_STEPS):
        free = ~np.where(gradient < 0, point <= bounds[:, 0], point >= bounds[:, 1])
        step = np.zeros(len(point))
        step[free] = _step(gradient[free], curvature[np.ix_(free, free)], damping)
        expected = gradient @ step - 0.5 * step @ curvature @ step
        trial = (point + step).clip(*bounds.T)
        try:
            candidate = objective.solve(trial)
        except FitError:
            candidate = solution
        gain = candidate.evidence - solution.evidence
        if not anchored and gain <= 0 and expected < NEAR:
            (gradient, curvature), anchored = objective.derivatives(objective.solve(point)), True
            continue
        if anchored and expected < tolerance:
            return candidate if gain > 0 else solution
        if gain <= 0:
            damping = max(4 * damping, -gain / float(step @ step))
            continue
        anchor = not anchored and expected < NEAR
        before, (gradient, curvature) = gradient, objective.derivatives(candidate, exact=anchor)
        moved, change = trial - point, before - gradient
        pushed = curvature @ moved
        if not anchor and min(moved @ change, moved @ pushed) > 1e-9:
            curvature += np.outer(change, change) / (moved @ change) - np.outer(pushed, pushed) / (moved @ pushed)
        point, solution, damping, anchored = trial, candidate, max(damping / 5, 1e-6), anchored or anchor
    raise FitError(f"the search for the Gaussian process's settings did not converge in {NEWTON_STEPS} steps")


def _step(gradient: np.ndarray, curvature: np.ndarray, damping: float) -> np.ndarray:
    """Newton's step, with more damping on just those settings that would move too far."""
    dampings = np.full(len(gradient), damping)
    while True:
        step = np.linalg.solve(curvature + np.diag(dampings), gradient)
        too_far = np.abs(step) > LONGEST_STEP
        if not too_far.any():
            return step
        dampings[too_far] *= 1.5
