"""Models built from other models."""
