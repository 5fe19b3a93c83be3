"""Features to k dimensions."""
