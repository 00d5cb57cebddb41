"""`softcount evaluate`."""
