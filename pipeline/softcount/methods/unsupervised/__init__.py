"""Methods that need no labels: clusters of rows and of words, topics and grammars."""
