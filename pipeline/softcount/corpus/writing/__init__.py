"""Writing tables of results to one file, in the formats that people open."""
