"""The wiring that several verbs share: from their options to features, labelled rows and parts of a report."""
