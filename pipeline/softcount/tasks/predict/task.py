"""A saved model over a corpus."""

from softcount.corpus.corpus import open_corpus
from softcount.engine.watcher import Watcher
from softcount.report.summary import Summary
from softcount.store.parts import open_parts
from softcount.tasks.access import checked_cluster
from softcount.tasks.model import Model, renamed, without_probabilities
from softcount.tasks.predict.spec import Spec
from softcount.tasks.saved import load_model
from softcount.tasks.sources import carried, files, output_folder


def perform(job: Spec, watcher: Watcher) -> Summary:
    model: Model = load_model(job.run).model
    source, columns = files(job.data, job), {**carried(job), **renamed(model.inputs, job)}
    with (
        open_parts(output_folder(job), "predictions", job.overwrite, watcher) as claimed,
        checked_cluster(job, source, claimed) as cluster,
    ):
        corpus = open_corpus(source, columns, cluster, claimed.scratch)
        predictions = corpus.read(*model.inputs).map(model.predict)
        if not job.probabilities:
            predictions = predictions.map(without_probabilities)
        corpus.write(claimed.scratch, list(carried(job)), predictions)
    return Summary(f"Wrote predictions for {corpus.rows:,} rows to {job.out}.")
