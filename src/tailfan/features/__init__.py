"""Model inputs and targets, computed from the past alone."""
