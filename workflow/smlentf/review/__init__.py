"""Serve the local page of `smlentf review`."""
