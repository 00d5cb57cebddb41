"""Dense features: LSA, ready vectors and tables."""
