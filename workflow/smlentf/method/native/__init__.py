"""The compile cache, and vector operations for the kernels."""
