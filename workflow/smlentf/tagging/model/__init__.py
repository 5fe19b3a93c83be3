"""Train a model, store it, measure it, and apply it to a library."""
