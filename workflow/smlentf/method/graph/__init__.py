"""The label graphs, and the l1 solver that they share with annotation."""
