"""The verbs, a package each.

`spec` declares the verb, `task` wires the corpus to the outputs, `summary` puts the result in words, and `estimator`
offers it to Python. A spec imports nothing heavy, so that `--help` answers at once.
"""
