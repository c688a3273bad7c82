"""Intervals, paired tests and the gate, on plain numbers."""
