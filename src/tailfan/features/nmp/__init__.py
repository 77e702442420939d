"""The intraday paper's numerical market prediction (NMP), and the inputs and targets that are built on it."""
