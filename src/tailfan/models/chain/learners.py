"""The regressions that a chain is built from: an ARD Gaussian process, or the paper's network."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tailfan.core.model import Part
from tailfan.models.gp import inducing, linalg
from tailfan.models.gp.kernel import Kernel
from tailfan.models.neural import mlp

Arrays = Mapping[str, np.ndarray]
FOLDS = 3


class Learner(Part, ABC):
    """Learns a mean from rows in order of time. Inputs and labels are standardised."""

    def fit(self, inputs: np.ndarray, labels: np.ndarray, overlap: float, seed: int) -> tuple[Arrays, np.ndarray]:
        """The state, and a prediction of each row by a fit that left out the row's third of the period.

        `overlap` is the number of rows that are worth one independent outcome.
        """
        scaler, size = moments(inputs), max(float(labels.std()), 1e-6)
        edges = np.linspace(0, len(labels), FOLDS + 1).astype(int)
        folds = [slice(*edges[fold : fold + 2]) for fold in range(FOLDS)]
        random = np.random.default_rng(seed)
        arrays, held_out = self.learn(scaled(inputs, scaler), labels / size, folds, overlap, random)
        return {**arrays, **scaler, "size": np.array([size])}, size * held_out

    def predict(self, arrays: Arrays, inputs: np.ndarray) -> np.ndarray:
        return arrays["size"] * self.mean(arrays, scaled(inputs, arrays))

    @abstractmethod
    def learn(
        self, inputs: np.ndarray, labels: np.ndarray, folds: list[slice], overlap: float, random: np.random.Generator
    ) -> tuple[Arrays, np.ndarray]: ...

    @abstractmethod
    def mean(self, arrays: Arrays, inputs: np.ndarray) -> np.ndarray: ...


def moments(inputs: np.ndarray) -> dict[str, np.ndarray]:
    """What `scaled` needs. An input that did not vary in training is switched off."""
    spread = inputs.std(axis=0)
    return {"means": inputs.mean(axis=0), "gains": np.divide(1, spread, out=np.zeros(len(spread)), where=spread > 1e-4)}


def scaled(inputs: np.ndarray, scaler: Arrays) -> np.ndarray:
    return np.clip((inputs - scaler["means"]) * scaler["gains"], -6, 6)


@dataclass(frozen=True)
class ArdProcess(Learner):
    """A Gaussian process with a length for each input, which keeps the inputs that have `least` of the relevance.

    The kernel is learned through `search_anchors` inducing rows, from up to `search_rows` rows.
    The process then sees every row through `anchors`, with the noise raised to match their overlap.
    """

    anchors: int = 100
    search_anchors: int = 40
    search_rows: int = 3000
    evaluations: int = 15
    least: float = 0.01

    def learn(
        self, inputs: np.ndarray, labels: np.ndarray, folds: list[slice], overlap: float, random: np.random.Generator
    ) -> tuple[Arrays, np.ndarray]:
        order = random.permutation(len(labels))
        sample = order[: self.search_rows]
        data = inputs[sample], labels[sample], max(1.0, overlap * len(sample) / len(labels))
        found = inducing.learn(inputs[order[-self.search_anchors :]], *data, self.evaluations)
        relevances = inputs.std(axis=0) / found.lengths
        relevances /= max(relevances.sum(), 1e-12)
        kept = np.flatnonzero(relevances >= min(self.least, relevances.max()))
        kernel = Kernel(found.lengths[kept], found.signal, found.noise * overlap)
        basis = inducing.Basis.at(kernel, inputs[order[-self.anchors :]][:, kept])
        parts = [basis(inputs[fold][:, kept]) for fold in folds]
        grams = np.array([part @ part.T for part in parts])
        pulls = np.array([part @ labels[fold] for part, fold in zip(parts, folds, strict=True)])

        def weights(gram: np.ndarray, pull: np.ndarray) -> np.ndarray:
            return linalg.solve(linalg.cholesky(gram, kernel.noise), pull)

        others = zip(parts, grams.sum(axis=0) - grams, pulls.sum(axis=0) - pulls, strict=True)
        held_out = np.concatenate([weights(gram, pull) @ part for part, gram, pull in others])
        arrays = basis.arrays(weights(grams.sum(axis=0), pulls.sum(axis=0)))
        return arrays | {"kept": kept, "relevances": relevances}, held_out

    def mean(self, arrays: Arrays, inputs: np.ndarray) -> np.ndarray:
        return inducing.mean(arrays, inputs[:, arrays["kept"]])


@dataclass(frozen=True)
class Perceptron(Learner):
    """One hidden layer of tanh units, trained by L-BFGS on every row.

    Its weight decay is the best of `decays` by cross-validation over thirds of the period, which uses up to
    `search_rows` rows. A decay is a prior precision: it counts for less as independent outcomes grow.
    """

    hidden: int = 11
    decays: tuple[float, ...] = (300.0, 100.0, 30.0, 10.0, 3.0)
    search_rows: int = 6000
    iterations: int = 60

    def learn(
        self, inputs: np.ndarray, labels: np.ndarray, folds: list[slice], overlap: float, random: np.random.Generator
    ) -> tuple[Arrays, np.ndarray]:
        start, independent = mlp.initial(inputs.shape[1], self.hidden, random), len(labels) / overlap
        sample = np.sort(random.permutation(len(labels))[: self.search_rows])
        least, decay, held_out = np.inf, self.decays[0], np.zeros(len(labels))
        for candidate in self.decays:
            parts = []
            for fold in folds:
                rows = sample[(sample < fold.start) | (sample >= fold.stop)]
                weights = mlp.train(start, inputs[rows], labels[rows], candidate / independent, self.iterations // 2)
                parts.append(mlp.output(weights, inputs[fold]))
            error = np.mean((np.concatenate(parts) - labels) ** 2)
            if error > 1.001 * least:
                break
            if error < least:
                least, decay, held_out = error, candidate, np.concatenate(parts)
        weights = mlp.train(start, inputs, labels, decay / independent, self.iterations)
        return {"weights": weights, "decay": np.array([decay])}, held_out

    def mean(self, arrays: Arrays, inputs: np.ndarray) -> np.ndarray:
        return mlp.output(arrays["weights"], inputs)
