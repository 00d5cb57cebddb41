"""The Python estimators, a module for each verb."""
