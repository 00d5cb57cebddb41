"""Letting workers read and write files that only the client has, as when the client is a laptop."""
