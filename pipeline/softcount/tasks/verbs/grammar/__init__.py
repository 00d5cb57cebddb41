"""`softcount grammar`."""
