"""Folds, cross-validation, metrics and comparisons."""
