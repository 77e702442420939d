"""Trading on forecasts: rules, a simulator with costs, and whether the result is more than luck."""
