"""Records and what is computed from them. Nothing here imports torch."""
