"""Tables of tracks: cells, then the layout of their tags, then tracks."""
