"""A perceptron with one hidden layer. It is too small to repay compiling, so it stays in NumPy.

Its weights are one vector: the hidden layer's matrix and biases, then the output's weights and bias.
"""

import numpy as np
from scipy.optimize import minimize


def initial(inputs: int, hidden: int, random: np.random.Generator) -> np.ndarray:
    first = random.normal(0, 0.5 / np.sqrt(inputs), inputs * hidden)
    return np.concatenate([first, random.normal(0, 0.5, hidden), random.normal(0, 0.5 / np.sqrt(hidden), hidden), [0]])


def _forward(weights: np.ndarray, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The hidden units as (units, rows), their weights in the output, and the output."""
    layers = weights[:-1].reshape(inputs.shape[1] + 2, -1)
    units = layers[:-2].T @ inputs.T
    units += layers[-2, :, None]
    np.tanh(units, out=units)
    return units, layers[-1], layers[-1] @ units + weights[-1]


def output(weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    return _forward(weights, inputs)[2]


def loss(weights: np.ndarray, inputs: np.ndarray, labels: np.ndarray, decay: float) -> tuple[float, np.ndarray]:
    """Half the mean squared error plus half of `decay` times the squared weights, and its gradient."""
    units, last, fitted = _forward(weights, inputs)
    errors = (fitted - labels) / len(labels)
    by_last = units @ errors
    back = np.subtract(1, np.square(units, out=units), out=units)
    back *= errors
    gradient = np.append(np.vstack([(back @ inputs).T * last, back.sum(axis=1) * last, by_last]), errors.sum())
    decayed = np.append(weights[:-1], 0)
    return 0.5 * (len(labels) * errors @ errors + decay * decayed @ decayed), gradient + decay * decayed


def train(start: np.ndarray, inputs: np.ndarray, labels: np.ndarray, decay: float, iterations: int) -> np.ndarray:
    options = {"maxiter": iterations, "ftol": 1e-6}
    return minimize(loss, start, (inputs, labels, decay), jac=True, method="L-BFGS-B", options=options).x
