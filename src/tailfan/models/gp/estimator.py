"""The censored Gaussian process as a scikit-learn estimator."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from tailfan.core.errors import InputError
from tailfan.models.gp import posterior
from tailfan.models.gp.search import Search
from tailfan.models.gp.tobit import Limits, Tobit

Limit = ArrayLike | None


class CensoredGPRegressor(RegressorMixin, BaseEstimator):
    """Gaussian-process regression on outcomes that stop at `lower` and `upper`, by expectation propagation.

    A target at or beyond a limit says only that the latent value reached it. Every method also takes `lower` and
    `upper`, as a number or one a row, in place of the estimator's own. The kernel, RBF plus white noise about the
    targets' mean, has a length for each input if `ard` is set. It is learned from one fixed start and `restarts`
    random ones on a sample of `search_rows` rows (all, if None); predictions use every row.

    A fit sets `kernel_`, `relevances_`, `log_marginal_likelihood_value_` and `posterior_`. It raises
    `PropagationError` if expectation propagation does not converge.
    """

    def __init__(
        self,
        lower: float | None = None,
        upper: float | None = None,
        *,
        ard: bool = True,
        restarts: int = 1,
        search_rows: int | None = 1000,
        random_state: int = 0,
    ) -> None:
        self.lower = lower
        self.upper = upper
        self.ard = ard
        self.restarts = restarts
        self.search_rows = search_rows
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, lower: Limit = None, upper: Limit = None) -> Self:
        inputs, outcomes = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        limits = self._limits(len(inputs), lower, upper)
        labels, search = limits.clip(outcomes), Search(self.ard, self.restarts, rows=self.search_rows)
        self.posterior_ = posterior.fit(
            inputs, labels, limits.sides(outcomes), search=search, offset=labels.mean(), seed=self.random_state
        )
        self.kernel_ = self.posterior_.kernel
        self.relevances_ = self.posterior_.relevances()
        self.log_marginal_likelihood_value_ = self.posterior_.evidence
        return self

    def predict(
        self, X: ArrayLike, return_std: bool = False, lower: Limit = None, upper: Limit = None
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """The mean of the outcome as it will be seen, within the limits, and its deviation with noise included."""
        mean, deviation = self.predict_distribution(X, lower, upper).moments()
        return (mean, deviation) if return_std else mean

    def predict_latent(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The mean and deviation of the function behind the outcomes, free of noise and limits."""
        check_is_fitted(self)
        mean, variance = self.posterior_.predict(validate_data(self, X, dtype=np.float64, reset=False))
        return mean, np.sqrt(variance)

    def predict_quantiles(
        self, X: ArrayLike, levels: ArrayLike, lower: Limit = None, upper: Limit = None
    ) -> np.ndarray:
        """Quantiles of the outcome, as (rows, levels)."""
        return self.predict_distribution(X, lower, upper).quantiles(levels)

    def predict_distribution(self, X: ArrayLike, lower: Limit = None, upper: Limit = None) -> Tobit:
        """The outcome's distribution, which also gives the mass at each limit and the censored log score."""
        mean, deviation = self.predict_latent(X)
        return Tobit(mean, np.sqrt(deviation**2 + self.kernel_.noise), self._limits(len(mean), lower, upper))

    def _limits(self, rows: int, lower: Limit, upper: Limit) -> Limits:
        def chosen(given: Limit, own: float | None, absent: float) -> np.ndarray:
            limit = np.asarray(next(value for value in (given, own, absent) if value is not None), dtype=float)
            if limit.shape not in ((), (rows,)):
                raise InputError(f"a limit must be one number or one for each of the {rows} rows, not {limit.shape}")
            return limit

        return Limits(chosen(lower, self.lower, -np.inf), chosen(upper, self.upper, np.inf))
