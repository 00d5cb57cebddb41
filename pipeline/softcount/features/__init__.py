"""From rows of a table to what a model sees: tokens, terms, weights and projections."""
