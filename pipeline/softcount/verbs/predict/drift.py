"""Telling the user when DATA is unlike the corpus that a classifier learned from."""

from shlex import join

import pyarrow as pa

from softcount.corpus.columns.column import Columns
from softcount.report.summary import Summary
from softcount.store.model import SavedModel
from softcount.trained.changed_data import change_in_words
from softcount.trained.model import Model
from softcount.trained.multi_label import AnyClassifier
from softcount.verbs.predict.spec import Spec
from softcount.verbs.shared.next_steps import CHECK_FILE, drawing_checks
from softcount.verbs.shared.renaming import renamed


def compared(model: Model) -> Columns:
    """The columns of which `drift_warning` needs a sample."""
    return model.inputs if isinstance(model, AnyClassifier) and model.corpus else {}


def drift_warning(job: Spec, saved: SavedModel, sample: pa.Table) -> Summary | None:
    model = saved.model
    if not isinstance(model, AnyClassifier) or not model.corpus:
        return None
    if not (difference := model.corpus.difference(sample)):
        return None
    answer, *notes = change_in_words(model, difference)
    columns = renamed({**model.inputs, **model.answers}, job, saved.verb)
    names = [word for role, name in (job.columns or {}).items() for word in ("--columns", f"{role}={name}")]
    if job.text_column:
        names += ["--text-column", *(part.names[0] for part in columns["text"].parts())]
    notes.append(
        f"Next, run `{drawing_checks(job, job.run, columns)}` and fill in the labels, with new ones for new classes. "
        f"`{join(['softcount', 'evaluate', job.run, CHECK_FILE, *names])}` then shows how good the model still is. To "
        f"mend it, train again on these rows, with your labels and `--checked {CHECK_FILE}`."
    )
    return Summary(answer, notes)
