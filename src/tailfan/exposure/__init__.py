"""From forecast tables to losses: of one share, and of a portfolio through joint scenarios."""
