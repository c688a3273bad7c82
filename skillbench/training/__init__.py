"""Directions that are trained by gradient descent, with the model frozen."""
