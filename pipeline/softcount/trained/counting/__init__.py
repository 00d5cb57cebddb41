"""Counting the rows of each class in each group, with a trained classifier and check rows."""
