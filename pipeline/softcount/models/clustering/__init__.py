"""Clusters of rows: centres, Gaussians and dendrograms."""
