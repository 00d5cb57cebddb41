"""Dependency parsing: the transitions that build a tree, their features, and the search among them."""
