"""`softcount parse`."""
