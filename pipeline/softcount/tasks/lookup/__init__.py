"""`softcount lookup`."""
