"""`softcount topics`."""
