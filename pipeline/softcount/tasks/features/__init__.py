"""From a job's options to its features."""
