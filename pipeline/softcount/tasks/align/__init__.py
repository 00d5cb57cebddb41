"""`softcount align`."""
