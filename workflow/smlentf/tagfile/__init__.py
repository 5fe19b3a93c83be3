"""Read and edit the tags inside audio files."""
