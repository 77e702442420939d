"""The walk-forward engine. It knows the model protocol and no model."""
