"""A job's output folder: its lock, its status, and when it may be resumed or replaced."""
