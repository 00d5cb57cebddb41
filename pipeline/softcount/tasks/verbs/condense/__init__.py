"""`softcount condense`."""
