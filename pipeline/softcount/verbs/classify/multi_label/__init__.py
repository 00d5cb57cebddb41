"""`classify --multi-label`: from the files that a job names to a model and its summary."""
