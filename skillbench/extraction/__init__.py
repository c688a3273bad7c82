"""Directions from a model's activations."""

from skillbench.extraction.corpus import Corpus
from skillbench.extraction.methods import METHODS, find_method
from skillbench.extraction.skills import extract

__all__ = ["METHODS", "Corpus", "extract", "find_method"]
