"""Gaussian processes: ARD against scikit-learn, the cost of censoring, and what censoring recovers.

Run it on an idle machine: python benchmarks/gaussian_processes.py
"""

import argparse
import time
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from tailfan.models.gp import posterior
from tailfan.models.gp.evidence import Evidence
from tailfan.models.gp.kernel import Kernel
from tailfan.models.gp.search import Search
from tailfan.models.gp.tobit import Limits

INPUTS = 8


def sample(rows, seed):
    """Inputs, of which four matter, the latent function there, and noisy outcomes."""
    random = np.random.default_rng(seed)
    x = random.uniform(-2, 2, size=(rows, INPUTS))
    latent = np.sin(2 * x[:, 0]) + 0.5 * x[:, 1] * x[:, 2] + 0.2 * x[:, 3]
    return x, latent, latent + 0.3 * random.normal(size=rows)


def censor(outcomes, share):
    limits = Limits(*np.quantile(outcomes, [share / 2, 1 - share / 2]))
    return limits.clip(outcomes), limits.sides(outcomes)


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def ard(rows):
    """Both sides search all rows from a single start."""
    inputs, _, labels = sample(rows, 0)
    ours, fitted = timed(posterior.fit, inputs, labels, search=Search(ard=True, restarts=0, rows=None))
    peer = GaussianProcessRegressor(ConstantKernel() * RBF(np.ones(INPUTS)) + WhiteKernel())
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        theirs, _ = timed(peer.fit, inputs, labels)
    print(f"ARD fit, {rows} rows: {ours:.2f} s against scikit-learn's {theirs:.2f} s, {theirs / ours:.1f} times faster")
    print(f"  log likelihood {fitted.evidence:.4f} against {peer.log_marginal_likelihood_value_:.4f}")


def censoring(rows):
    """The best of three evaluations each, with EP started afresh every time."""
    inputs, _, outcomes = sample(rows, 0)
    kernel = Kernel(np.array([1.0, 4, 4, 10, 50, 50, 50, 50]), 2.0, 0.09)

    def evaluate(labels, sides):
        evidence = Evidence(inputs, labels, sides)
        return evidence.derivatives(evidence.solve(kernel))

    cases = [(outcomes, np.zeros(rows)), censor(outcomes, 0.05)]
    exact, censored = np.min([[timed(evaluate, *case)[0] for case in cases] for _ in range(3)], axis=0)
    print(f"Evidence and gradient, {rows} rows: {censored:.3f} s with 5% censored, {exact:.3f} s exact")
    print(f"  ratio {censored / exact:.2f}")


def recovery(rows, share, seeds=3):
    errors = []
    for seed in range(seeds):
        (inputs, _, outcomes), (new, latent, _) = sample(rows, seed), sample(2000, seeds + seed)
        labels, sides = censor(outcomes, share)
        ways = [(inputs, labels, sides), (inputs, labels), (inputs[sides == 0], labels[sides == 0])]
        fits = [posterior.fit(*way, search=Search(ard=True)) for way in ways]
        errors.append([np.sqrt(np.mean((fitted.mean(new) - latent) ** 2)) for fitted in fits])
    censored, ignored, dropped = np.mean(errors, axis=0)
    print(f"Latent RMSE, {share:.0%} of {rows} censored: {censored:.3f}; ignored {ignored:.3f}, dropped {dropped:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ard-rows", type=int, default=1000)
    ard(parser.parse_args().ard_rows)
    censoring(3000)
    recovery(500, 0.05)
    recovery(500, 0.4)
