"""Probabilistic context-free grammars: from a treebank or from nothing, with inside-outside and CKY."""
