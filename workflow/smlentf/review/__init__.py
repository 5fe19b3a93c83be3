"""The local page of `smlentf review`."""
