"""What runs on a worker: keeping its shards, and working through its part of each pass."""
