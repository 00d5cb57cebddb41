"""Models of tag sequences."""
