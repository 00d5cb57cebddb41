"""The kinds of column that verbs read: text, labels, numbers and vectors."""
