"""The pytest plugin. Every pytest run in the environment imports this file, so it stays empty."""
