"""Define what a part must offer, the registry of parts, and the systems made of them."""
