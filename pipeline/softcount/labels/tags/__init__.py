"""Tags and spans, whatever form a file gave them, and dictionaries of them."""
