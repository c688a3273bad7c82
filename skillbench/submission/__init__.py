"""The half of submitting that needs a model: running what a board lacks, and rerunning an entry."""
