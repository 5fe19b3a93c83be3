"""Turn audio files into a checked mono signal."""
