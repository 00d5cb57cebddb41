"""The mathematics of giving a row any number of labels."""
