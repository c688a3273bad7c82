"""From Python: a model and a steering method in, a verdict out. docs/python.md is the manual."""

from skillbench.evaluation.calls import evaluate, extract
from skillbench.evaluation.result import Evaluation

__all__ = ["Evaluation", "evaluate", "extract"]
