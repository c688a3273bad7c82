"""Directions from a model's activations."""

from skillbench.extraction.corpus import Corpus
from skillbench.extraction.skills import METHODS, extract, find_method

__all__ = ["METHODS", "Corpus", "extract", "find_method"]
