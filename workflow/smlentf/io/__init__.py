"""Read and write tables, audio, playlists and smlentf's own files."""
