"""`softcount count`."""
