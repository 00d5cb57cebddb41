"""Formats of plain text: lines, documents, fastText, CoNLL, Penn brackets and sentence pairs."""
