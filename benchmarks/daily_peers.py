"""The daily paper's three recipes on its own kind of stack, PyTorch and scikit-learn, to time tailfan against.

    python daily_peers.py {bnn,lstm,gp} FILE [--epochs N]

FILE is a CSV with the columns Date, Open, High, Low, Close and Volume. The script needs torch, scikit-learn, pandas
and TA-Lib, imports nothing of tailfan, and leaves each library's thread count at its default.
"""

import argparse
import math
import time

import numpy as np
import pandas as pd
import talib
from numpy.lib.stride_tricks import sliding_window_view

WINDOW, BATCH, SAMPLES = 60, 32, 100


def load(path):
    """Z-scored training windows and labels, test windows, test closes, and the labels' mean and deviation."""
    frame = pd.read_csv(path, index_col="Date")[["Open", "High", "Low", "Close", "Volume"]].astype(float)
    close = frame["Close"]
    upper, middle, lower = talib.BBANDS(close, 20, 2, 2)
    macd = talib.EMA(close, 12) - talib.EMA(close, 26)
    frame = frame.assign(rsi=talib.RSI(close, 14), macd=macd, sma=middle, ema=talib.EMA(close, 20))
    frame = frame.assign(upper=upper, lower=lower).dropna()
    table, labels = frame.to_numpy(), frame["Close"].to_numpy()[WINDOW:]
    train, test = int(0.6 * len(labels)), int(0.8 * len(labels))
    seen = table[: train + WINDOW - 1]
    windows = sliding_window_view((table - seen.mean(0)) / seen.std(0), WINDOW, axis=0).swapaxes(1, 2)[:-1]
    centre, scale = labels[:train].mean(), labels[:train].std()
    return windows[:train], (labels[:train] - centre) / scale, windows[test:], labels[test:], centre, scale


def train(network, loss, x, y, epochs):
    import torch

    x, y = torch.tensor(x, dtype=torch.float32), torch.tensor(y, dtype=torch.float32)
    optimiser = torch.optim.Adam(network.parameters(), lr=0.001)
    started = time.perf_counter()
    for _ in range(epochs):
        for rows in torch.randperm(len(x)).split(BATCH):
            optimiser.zero_grad()
            loss(network(x[rows])[:, 0], y[rows]).backward()
            optimiser.step()
    print(f"seconds per epoch {(time.perf_counter() - started) / epochs:.3f}")


def sample(network, x):
    """The mean and deviation of stochastic forward passes. Dropout is on while the network is in training mode."""
    import torch

    x = torch.tensor(x, dtype=torch.float32)
    with torch.no_grad():
        passes = np.array([network(x)[:, 0].numpy() for _ in range(SAMPLES)])
    return passes.mean(0), passes.std(0)


def bnn(x, y, test, epochs):
    import torch
    from torch import nn

    class BayesianLinear(nn.Module):
        """Bayes by Backprop under a unit Gaussian prior. The last column is the bias."""

        def __init__(self, inputs, outputs):
            super().__init__()
            self.mean = nn.Parameter(torch.randn(outputs, inputs + 1) / math.sqrt(inputs))
            self.log_sd = nn.Parameter(torch.full((outputs, inputs + 1), -5.0))

        def forward(self, x):
            weights = self.mean + self.log_sd.exp() * torch.randn_like(self.mean)
            return nn.functional.linear(x, weights[:, :-1], weights[:, -1])

        def divergence(self):
            return (0.5 * ((2 * self.log_sd).exp() + self.mean**2) - self.log_sd - 0.5).sum()

    torch.manual_seed(0)
    layers = [BayesianLinear(x[0].size, 64), BayesianLinear(64, 32), BayesianLinear(32, 1)]
    network = nn.Sequential(
        nn.Flatten(), layers[0], nn.ReLU(), nn.Dropout(0.1), layers[1], nn.ReLU(), nn.Dropout(0.1), layers[2]
    )

    def negative_elbo(predicted, labels):
        misfit = nn.functional.mse_loss(predicted, labels) / (2 * 0.1**2)
        return misfit + sum(layer.divergence() for layer in layers) / len(y)

    train(network, negative_elbo, x, y, epochs or 200)
    return sample(network.eval(), test)


def lstm(x, y, test, epochs):
    import torch
    from torch import nn

    class Network(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.LSTM(x.shape[-1], 50, num_layers=2, dropout=0.2, batch_first=True)
            self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(50, 1))

        def forward(self, x):
            return self.head(self.layers(x)[0][:, -1])

    torch.manual_seed(0)
    network = Network()
    train(network, nn.functional.mse_loss, x, y, epochs or 100)
    return sample(network, test)


def gp(x, y, test, epochs):
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

    model = GaussianProcessRegressor(ConstantKernel() * RBF() + WhiteKernel(), n_restarts_optimizer=5, random_state=0)
    model.fit(x.reshape(len(x), -1), y)
    print(f"log marginal likelihood {model.log_marginal_likelihood_value_:.3f}")
    return model.predict(test.reshape(len(test), -1), return_std=True)


def main():
    models = {"bnn": bnn, "lstm": lstm, "gp": gp}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", choices=models)
    parser.add_argument("file")
    parser.add_argument("--epochs", type=int, help="train a network for this many epochs, and not the paper's number")
    arguments = parser.parse_args()
    x, y, test, actual, centre, scale = load(arguments.file)
    mean, deviation = models[arguments.model](x, y, test, arguments.epochs)
    errors = np.abs(mean * scale + centre - actual)
    print(f"training windows {len(x)}, test windows {len(test)}")
    print(f"MAE {errors.mean():.2f}, PICP {np.mean(errors <= 1.96 * deviation * scale):.3f}")


if __name__ == "__main__":
    main()
