"""Find the entries of each kind of tag in a file's bytes, and encode new ones."""
