"""Directions that are trained by gradient descent, with the model frozen."""

METHODS = {"likelihood": "likelihood", "joint": "joint", "reft": "reft", "reps": "trajectory"}
"""For each method, the module whose `run` carries out a `Job` and says what it wrote."""
