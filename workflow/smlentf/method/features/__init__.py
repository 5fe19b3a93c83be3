"""Audio to the features of timed segments, and those to the features of a track."""
