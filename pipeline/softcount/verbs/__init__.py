"""The verbs. Each is a package: `spec` declares its options, and `task` wires the corpus to the outputs.

A spec imports nothing heavy, so that `--help` answers at once.
"""
