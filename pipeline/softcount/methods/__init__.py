"""How to learn from unlabelled data."""
