"""The `concepts` study: where in a model a direction separates its classes, and what it does."""
