"""New training data through a language model: propose, deduplicate, solve, verify, top up."""
