"""What a run stores, the tables of studies and controls that define it, and reading it back."""

from skillbench.old_names import forward

__getattr__ = forward(__name__)
