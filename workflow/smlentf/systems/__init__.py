"""Register the parts, resolve the settings, and build and fit systems from them."""
