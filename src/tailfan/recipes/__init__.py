"""Named recipes, and recipes as plain data."""
