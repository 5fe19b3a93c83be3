"""The command line. Numerical libraries are imported inside the commands that need them."""
