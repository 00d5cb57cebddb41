"""The labelling loop (active learning): which row to ask about next, the answers so far, and what they teach."""
