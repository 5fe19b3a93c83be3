"""Reading and writing: tables, audio, playlists and our own files."""
