"""`softcount suggest`."""
