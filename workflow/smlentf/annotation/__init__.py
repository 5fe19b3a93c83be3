"""Features to tag scores. An annotator is a module with `fit` and `predict`."""
