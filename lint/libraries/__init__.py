"""One adapter for each library that can reach Claude."""
