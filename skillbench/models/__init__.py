"""Loading a model, finding its blocks, and putting a chat to it."""

from skillbench.old_names import forward

__getattr__ = forward(__name__)
