"""Measure methods on faces that they have not seen, and check a model's training data."""
