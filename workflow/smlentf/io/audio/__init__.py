"""Audio files to a checked mono signal."""
