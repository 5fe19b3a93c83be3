"""Read tables of tracks: first the cells, then the layout of their tags, then the tracks."""
