"""Turn arguments into calls of the package, and its results into text."""
