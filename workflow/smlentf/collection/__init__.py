"""Tables of tagged tracks, their folds, and the known collections."""
