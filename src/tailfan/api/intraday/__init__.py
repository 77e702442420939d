"""The parts of the intraday paper's study."""
