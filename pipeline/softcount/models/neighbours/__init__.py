"""Nearest neighbours: the search, the classifier and the graph."""
