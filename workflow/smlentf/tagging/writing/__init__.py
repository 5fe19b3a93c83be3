"""Plan changes to tags, make them in files, and take them back."""
