"""The forecasts to beat."""
