"""From a job's options to its outputs: the verbs, and all that they share."""
