"""Words' places in a saved tree of word clusters."""

from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.report.summary import Summary
from softcount.trained.brown import BrownModel
from softcount.trained.saved import load_model
from softcount.verbs.lookup.spec import Spec


def perform(job: Spec, watcher: Watcher) -> Summary:
    saved = load_model(job.run)
    if not isinstance(model := saved.model, BrownModel):
        raise InputError(f"{job.run} is a run of `{saved.verb}`. Name a run of `brown`, or a `paths` file.")
    lines = []
    for word in job.words:
        if path := model.path(word):
            lines.append(f"{word}  {path}  {' '.join(model.neighbours(word, job.neighbours))}")
        else:
            lines.append(f"{word}  is in no cluster")
    return Summary("\n".join(lines))
