"""Hold the mathematics: features, label graphs, embeddings and annotators."""
