"""Dense linear algebra on lower triangles, in place where it can be.

Matrices are column-major, which LAPACK takes without a copy. Large products go through SciPy's BLAS and not NumPy's,
because each library has a thread pool of its own and the two compete for the cores.
"""

import numpy as np
from scipy.linalg import blas, lapack

from tailfan.core.errors import FitError


def cholesky(matrix: np.ndarray, diagonal: np.ndarray | float) -> np.ndarray:
    """The factor L with L Lᵀ = matrix + diag(diagonal). It overwrites a column-major `matrix`."""
    matrix[np.diag_indices_from(matrix)] += diagonal
    factor, failure = lapack.dpotrf(matrix, lower=True, overwrite_a=True)
    if failure or not np.isfinite(factor.diagonal()).all():
        raise FitError("the Gaussian process's covariance matrix is not positive definite")
    return factor


def whiten(factor: np.ndarray, values: np.ndarray, transposed: bool = False) -> np.ndarray:
    """L⁻¹ values, or L⁻ᵀ values."""
    return lapack.dtrtrs(factor, values, lower=True, trans=transposed)[0]


def solve(factor: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(L Lᵀ)⁻¹ values."""
    return whiten(factor, whiten(factor, values), transposed=True)


def inverse(factor: np.ndarray) -> np.ndarray:
    """The lower triangle of (L Lᵀ)⁻¹, with zeros above it. It overwrites `factor`."""
    return lapack.dpotri(factor, lower=True, overwrite_c=True)[0]


def inverse_diagonal(factor: np.ndarray) -> np.ndarray:
    """The diagonal of (L Lᵀ)⁻¹, at half the cost of `inverse`. It overwrites `factor`."""
    return column_squares(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0])


def column_squares(matrix: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", matrix, matrix)


def times(symmetric: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The product of a symmetric matrix, of which the lower triangle is read, with a vector or matrix."""
    return (blas.dsymv if values.ndim == 1 else blas.dsymm)(1.0, symmetric, values, lower=True)


def gram(rows: np.ndarray) -> np.ndarray:
    """The lower triangle of rows rowsᵀ."""
    return blas.dsyrk(1.0, rows.T, trans=1, lower=True)


def squared_distances(rows: np.ndarray, others: np.ndarray | None = None, out: np.ndarray | None = None) -> np.ndarray:
    """‖a - b‖² for each a of `rows` and b of `others`. Among `rows` alone, only the lower triangle has meaning."""
    centre = rows.mean(axis=0)
    left = rows - centre
    right = left if others is None else others - centre
    if others is None:
        distances = blas.dsyrk(-2.0, left.T, c=out, trans=1, lower=True, overwrite_c=True)
    else:
        distances = blas.dgemm(-2.0, left.T, right.T, c=out, trans_a=True, overwrite_c=True)
    distances += column_squares(left.T)[:, None]
    distances += column_squares(right.T)
    if others is None:
        np.fill_diagonal(distances, 0.0)
    return distances
