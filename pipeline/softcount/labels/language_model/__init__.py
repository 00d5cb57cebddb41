"""Labels from a language model: the prompt, the requests, and the file that keeps the answers."""
