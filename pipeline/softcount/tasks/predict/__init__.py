"""`softcount predict`."""
