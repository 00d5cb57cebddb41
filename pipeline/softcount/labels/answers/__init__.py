"""One table of answers: which row, which source, and what it said. Start at `table.py`."""
