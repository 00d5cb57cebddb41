"""The memory that --dry-run foresees for a job, against what the job then takes.

python benchmarks/memory.py "classify pool.parquet --labelled labels.parquet" "topics documents.txt --topics 20" ...
"""

import re
import shlex
import sys
import tempfile
from pathlib import Path

from timing import measure, print_table, softcount


def compared(job):
    with tempfile.TemporaryDirectory() as scratch:
        command = softcount(*shlex.split(job), "--out", Path(scratch, "run"))
        foreseen = float(re.search(r"Memory estimate: ([\d.]+) GB", measure([*command, "--dry-run"]).output)[1])
        taken = measure(command).gigabytes
    return [f"`{job}`", f"{foreseen:.1f}", f"{taken:.2f}", f"{foreseen / taken:.2f}"]


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print_table(["Job", "Estimate, GB", "Peak, GB", "Ratio"], map(compared, sys.argv[1:]))
