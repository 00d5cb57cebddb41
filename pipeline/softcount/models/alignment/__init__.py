"""Word alignment: IBM 1, IBM 2 and the HMM model, in both directions at once."""
