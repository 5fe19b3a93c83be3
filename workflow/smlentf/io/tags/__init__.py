"""The tags inside audio files."""
