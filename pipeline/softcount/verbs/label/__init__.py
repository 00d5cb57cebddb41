"""`softcount label`: the labelling loop, wired to a job and served to a browser."""
