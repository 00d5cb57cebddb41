"""Learners, and the scorers that they fit."""
