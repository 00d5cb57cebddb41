"""Runs `save`."""

from softcount.engine.watcher import Watcher
from softcount.report.summary import Summary
from softcount.trained.saved import load_model, save_model
from softcount.verbs.save.spec import Spec


def perform(job: Spec, watcher: Watcher) -> Summary:
    carries = save_model(load_model(job.run), job.out, job.with_encoder)
    notes = ["It uses no pretrained encoder, so it works offline as it is."] if job.with_encoder and not carries else []
    return Summary(f"Saved the model{' and its encoder' if carries else ''} in {job.out}.", notes)
