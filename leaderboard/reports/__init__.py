"""Tables, sentences and plots, computed from runs."""
