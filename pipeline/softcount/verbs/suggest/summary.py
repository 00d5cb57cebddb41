"""What `suggest` wrote, and what to do with it."""

import pyarrow as pa

from softcount.labels.picking import Picks
from softcount.report.summary import Summary
from softcount.verbs.cluster.spec import Spec as ClusterSpec
from softcount.verbs.suggest.pool import Supply
from softcount.verbs.suggest.reopening import Reopened
from softcount.verbs.suggest.sheet import write_sheet
from softcount.verbs.suggest.spec import Spec

LIST_NOTE = "List all of a row's labels. Write [] if none applies, since an empty cell stays unlabelled."


def written(job: Spec, run: Reopened, supply: Supply, picks: Picks, sheet: pa.Table, task: str) -> Summary:
    """Write the sheet, if it has any rows. `task` is what the user is to do in it."""
    if not len(sheet):
        return Summary("No row is left to label, so nothing was written.")
    notes = [*_check_notes(picks), *write_sheet(job.out, sheet, supply.eligibility.inputs), *run.notes]
    notes += [
        f"Give the run's --{name} as FILE=VALUE from now on, since it does not apply to this file."
        for name in ("encoding", "header")
        if isinstance(getattr(run.training, name), str)
    ]
    if run.has_model and not len(supply.labelled) and not run.training.data:
        notes.append("No labelled row was found, so some of these may be labelled already. Name any with --labelled.")
    where = "add the file to --labelled"
    if supply.data_has_labels:  # --labelled would put those out of use.
        where = "give the file as --checked" if job.random else "add it to DATA, which holds the other labels"
    if (isinstance(run.training, ClusterSpec) or not run.has_model) and not len(supply.labelled):
        where = "give the file to classify as --labelled"
    return Summary(f"Wrote {len(sheet):,} rows to {job.out}. {task}, and {where}.", notes)


def _check_notes(picks: Picks) -> list[str]:
    if not picks.checks:
        return []
    which = "All are" if picks.checks == len(picks.rows) else f"{picks.checks:,} of them are"
    return [
        f"{which} check rows, drawn at random, by which the next run will be judged. Work from the top, and stop "
        "where you like, but do not skip a check row for being hard. Leave the column `how_chosen` as it is."
    ]
