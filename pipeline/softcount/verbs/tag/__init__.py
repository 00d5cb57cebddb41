"""`softcount tag`."""
