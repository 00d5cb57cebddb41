"""A job's outsiders, the rows that have none of its classes: finding them, and keeping them out of learning."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from softcount.arrays import Floats
from softcount.evaluation.audit import is_trusted
from softcount.labels.groups import is_all_text
from softcount.labels.labelled import class_ids
from softcount.methods.classification.baseline import WITH_PAIRS, WORDS
from softcount.methods.classification.class_mix import some_of_each
from softcount.methods.classification.open_set import class_means, fit_open_set
from softcount.methods.classification.problem import FEWEST_ROWS, Problem
from softcount.models.classification.membership import Membership
from softcount.models.rows import Rows
from softcount.verbs.classify.spec import Spec
from softcount.verbs.shared.encoding import EARLIER_RUN, Encoded

FEWEST_LABELS, FEWEST_CORPUS_ROWS = 10, 200  # With fewer, no gap in the labels' coverage could be told from chance.
LEAST_CHANCE = 0.25
"""A row is learned from if its chance of having a class is at least this. More also drops unusual members."""
MOST_LABELS = 6000  # With more labelled rows than clustered ones, chance gaps in the clusters would look real.


@dataclass(frozen=True)
class Outsiders:
    model: Membership
    share: float  # of the corpus
    is_clear: bool  # whether there are some beyond doubt
    # The chances of having a class, for the rows that the model was fitted on, as if it had not seen each one's label.
    of_labelled: Floats
    of_labelled_outsiders: Floats
    of_dev: Floats

    def left_out_of(self, problem: Problem) -> Problem:
        """The problem without them, so that they neither shape a class nor count towards the class mix."""
        if not self.is_clear or len(sample := _members(problem.sample, self.model)) < FEWEST_ROWS:
            return problem
        corpus = problem.corpus.map(_members, self.model).cache("find outsiders")
        return Problem(problem.labelled, corpus, corpus.sum("count", len), sample, seed=problem.seed)


def find_outsiders(job: Spec, data: Encoded, problem: Problem) -> Outsiders | None:
    """`auto` always looks for them. The other methods are kept as their papers have them, unless --other is given."""
    labels, labelled = data.labels, data.labelled
    if job.other is None and not job.method_entry.screens_corpus:
        return None
    names = _compared_features(problem.sample)
    # A name or seed words represent a class that has no labelled row, but cannot show how much of the corpus it covers.
    only_seeded = ~np.isin(labelled.labels, labelled.labels[~labelled.is_seed])
    encoder, distinct = data.encoder.only(names), labelled.is_first & (~labelled.is_seed | only_seeded)
    distinct &= is_trusted(labelled.weights)
    if not labels.outsiders:  # Picked rows crowd into a part of their class, so that the rest of it looks uncovered.
        distinct &= (labelled.sample_weights > 0) | labelled.is_seed
    passed_over = np.delete(np.flatnonzero(distinct), some_of_each(labelled.labels[distinct], MOST_LABELS, job.seed))
    distinct[passed_over] = False
    parts, classes = [labelled.rows.only(names).take(distinct)], [labelled.labels[distinct]]
    for table in (labels.outsiders, labels.dev):
        parts.append(encoder.encode(table).only(names) if table else parts[0].take(np.arange(0)))
        classes.append(class_ids(table, labels.classes) if table else classes[0][:0])
    ids = np.concatenate(classes)
    if not (ids >= 0).any():
        return None
    has_examples = bool((ids < 0).any())
    too_few = len(ids) < FEWEST_LABELS or len(problem.sample) < FEWEST_CORPUS_ROWS
    if not has_examples and (too_few or len(np.unique(ids)) < labelled.classes or only_seeded.any()):
        return None
    unasked = job.other is None and not has_examples
    if unasked and not is_all_text(data.inputs):
        return None  # A table's classes are seldom its clusters.

    share = float(np.mean(classes[2] < 0)) if len(classes[2]) else None
    found = fit_open_set(problem.sample, Rows.joined(parts), ids, names, share, job.seed)
    if found is None:
        return None
    if unasked:
        known, corpus = data.view.of(labelled.rows.take(distinct)), data.view.of(problem.sample)
        if class_means(known, classes[0], corpus, job.seed).are_foreign():
            return None  # Labels from another domain cover little of the corpus, though it has their classes.
    own, outsiders, dev = np.split(found.held_out, np.cumsum([len(part) for part in parts[:2]]))
    of_labelled = np.ones(len(labelled))
    of_labelled[distinct] = own
    if len(passed_over):
        of_labelled[passed_over] = found.model.chances(labelled.rows.only(names).take(passed_over))
    return Outsiders(found.model, found.share, found.is_clear, of_labelled, outsiders, dev)


def _compared_features(rows: Rows) -> list[str]:
    """The dense features, and one set of sparse ones: the words, if there are any."""
    names = [name for name in rows.matrices if name not in (EARLIER_RUN, WITH_PAIRS)]
    terms = [WORDS] if WORDS in names else [name for name in names if sparse.issparse(rows.matrices[name])]
    return [name for name in names if not sparse.issparse(rows.matrices[name])] + terms[:1]


def _members(rows: Rows, model: Membership) -> Rows:
    return rows.take(model.chances(rows) >= LEAST_CHANCE)
