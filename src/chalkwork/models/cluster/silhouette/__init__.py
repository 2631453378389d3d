"""How well rows sit in their clusters, and the k that makes them sit best."""
