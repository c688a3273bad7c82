"""Directions, their files, and the edits of the residual stream that are made from them."""
