"""Charts as plain Plotly specifications, which reports embed and `.plot()` turns into figures."""
