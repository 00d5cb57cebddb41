"""Choosing a few rows to keep for nearest-neighbour classification."""
