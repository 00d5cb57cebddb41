"""What the Python estimators share: their base classes, the inputs that they take, and pickling."""
