from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from tailfan.models.neural import noise, recurrent
from tailfan.models.neural.compiler import compiled


def plain_layer(weights, inputs):
    """The textbook equations, for JAX to differentiate."""
    units = weights.shape[1] // 4

    def step(state, now):
        output, cell = state
        i, f, g, o = jnp.split(output @ weights[:units] + now @ weights[units:-1] + weights[-1], 4, axis=1)
        cell = jax.nn.sigmoid(f) * cell + jax.nn.sigmoid(i) * jnp.tanh(g)
        output = jax.nn.sigmoid(o) * jnp.tanh(cell)
        return (output, cell), output

    return jax.lax.scan(step, (jnp.zeros((inputs.shape[1], units)),) * 2, inputs)[1]


def plain_network(weights, windows, masks):
    lower = plain_layer(weights.first, windows.swapaxes(0, 1))
    return (plain_layer(weights.second, lower * masks[0])[-1] * masks[1]) @ weights.head[:-1] + weights.head[-1]


@pytest.fixture(scope="module")
def case():
    rng = np.random.default_rng(0)
    return recurrent.initial(rng, 3, 5, 2), rng.normal(size=(6, 4, 3)).astype(np.float32), jnp.uint32(7)


def test_outputs_and_gradients_match_a_plain_reference(case):
    weights, windows, key = case

    def with_gradients(network, weights, windows):
        outputs, pull = jax.vjp(network, weights, windows)
        return outputs, pull(jnp.arange(12.0).reshape(6, 2))

    ours = compiled(with_gradients, lambda w, x: recurrent.network(w, x, key, 0.2))
    masks = recurrent._masks(weights, key, 4, 6, 0.2)
    plain = jax.jit(partial(with_gradients, lambda w, x: plain_network(w, x, masks)))
    for got, expected in zip(*(jax.tree.leaves(run(weights, windows)) for run in (ours, plain)), strict=True):
        np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-5)


def test_passes_have_the_distribution_that_training_sees(case):
    weights, windows, key = case
    passes = jax.jit(recurrent.passes, static_argnums=(3, 4))(weights, windows[:1], key, 0.2, 3000)[:, 0, 0]
    trained = jax.jit(recurrent.network, static_argnums=3)(weights, windows[:1].repeat(3000, 0), key + 1, 0.2)[:, 0]
    assert np.std(passes) > 0
    assert stats.ks_2samp(passes, trained).pvalue > 0.001


def test_initial_weights_follow_each_library():
    keras = np.asarray(recurrent.initial(np.random.default_rng(0), 11, 50, 1).first)
    np.testing.assert_allclose(keras[:50] @ keras[:50].T, np.eye(50), atol=1e-5)
    assert np.abs(keras[50:-1]).max() == pytest.approx(np.sqrt(6 / 211), rel=0.01)
    assert keras[-1].tolist() == [0] * 50 + [1] * 50 + [0] * 100
    torch = np.asarray(recurrent.initial(np.random.default_rng(0), 11, 50, 1, "torch").first)
    assert np.abs(torch).max() == pytest.approx(50**-0.5, rel=0.01)


def test_masks_are_independent_with_the_right_rate_and_mean():
    masks = np.array([jax.jit(noise.dropout, static_argnums=(1, 2))(np.uint32(k), (200_000,), 0.2) for k in range(3)])
    np.testing.assert_allclose((masks == 0).mean(axis=1), 0.2, atol=0.004)
    np.testing.assert_allclose(masks.mean(axis=1), 1, atol=0.005)
    shifted = np.corrcoef([mask[lag : lag - 51] for mask in masks for lag in (0, 1, 2, 50)])
    np.testing.assert_allclose(shifted, np.eye(12), atol=0.012)
