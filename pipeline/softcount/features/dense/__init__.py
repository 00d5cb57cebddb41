"""Dense features: LSA, pretrained embeddings, ready vectors and tables."""
