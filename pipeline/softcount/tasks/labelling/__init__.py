"""What the verbs that label rows share: reading labels, the classifier, and checks on both."""
