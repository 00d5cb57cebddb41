"""`softcount brown`."""
