"""Learning to give a row any number of labels, from a few labelled rows and a corpus."""
