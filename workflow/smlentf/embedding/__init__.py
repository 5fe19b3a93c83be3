"""Features to k dimensions. An embedding is a module with `fit(tensor, graph, k, ...)`."""
