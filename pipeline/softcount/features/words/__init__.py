"""Features of single words: their spelling, their clusters and their vectors."""
