"""What people said about rows: reading classes, tags, spans and links, and refusing what cannot be meant."""
