"""Corpora in which some rows belong to none of the classes."""
