"""Honest probability forecasts of share prices."""
