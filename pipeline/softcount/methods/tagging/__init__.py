"""How a tagger learns from raw text."""
