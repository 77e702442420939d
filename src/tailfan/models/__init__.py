"""Models: each fits to examples and predicts quantile tables, and does nothing else."""
