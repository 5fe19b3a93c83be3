"""Make folds, cross-validate, measure, compare and report."""
