"""The intraday paper's models: a correction of the market prediction, and a curve from that to the return."""
