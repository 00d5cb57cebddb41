"""`softcount classify`."""
