"""`softcount save`."""
