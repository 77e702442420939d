"""Searching for a recipe's settings on validation data."""
