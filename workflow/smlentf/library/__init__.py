"""Read a person's tracks, labels and answers from any sources, and keep their features."""
