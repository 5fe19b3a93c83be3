"""Rank a library by tags or by similarity, and make playlists from the result."""
