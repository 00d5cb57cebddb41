"""Users' files: their formats and columns, the shard plan, and writing rows back."""
