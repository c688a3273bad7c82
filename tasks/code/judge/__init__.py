"""The structural judge: which approach of a pair some code takes, read from its syntax tree."""

from skillbench.tasks.code.judge.rules import approach

__all__ = ["approach"]
