"""How far a model and its labels can be trusted: estimates, intervals, thresholds and audits."""
