"""The stored names that only checkpoints of earlier releases hold.

Those releases' tokenisers had other rules, so their runs are never resumed, and nothing reads these.
"""

RETIRED = (
    "methods.auto.Trial",
    "methods.multi_label.Blended",
    "methods.multi_label.Round",
    "methods.multi_label.Stack",
    "tasks.multi_label.Trained",
)
