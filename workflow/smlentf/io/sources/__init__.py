"""Tracks from wherever people keep them: tables, files, playlists and exports."""
