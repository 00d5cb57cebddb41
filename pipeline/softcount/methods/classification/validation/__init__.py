"""Scoring a method on held-out labelled rows, and calibrating its confidence."""
