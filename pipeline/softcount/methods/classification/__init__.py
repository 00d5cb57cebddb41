"""Methods that learn a classifier from labelled rows and a corpus."""
