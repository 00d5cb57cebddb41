"""`softcount import`."""
