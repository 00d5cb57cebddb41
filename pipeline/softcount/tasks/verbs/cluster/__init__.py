"""`softcount cluster`."""
