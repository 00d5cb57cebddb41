"""The base classes of the estimators."""
