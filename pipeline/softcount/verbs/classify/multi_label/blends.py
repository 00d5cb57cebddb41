"""The candidates that suit a job's features."""

import numpy as np
import pyarrow as pa
from scipy import sparse

from softcount.features.kinds import EMBEDDING
from softcount.methods.classification.auto.candidates import DENSE_SHRINKAGE
from softcount.methods.classification.baseline import PRIOR_VARIANCE, name_words, ridge_on_terms, terms_of
from softcount.methods.multi_label import candidates
from softcount.methods.multi_label.blend import Blend
from softcount.methods.multi_label.problem import LabelledSets
from softcount.models.classification.kernel_ridge import KernelRidge
from softcount.models.rows import Examples, Rows, View
from softcount.verbs.shared.encoding import Encoded


def blend_for(data: Encoded, sample: Rows) -> Blend:
    """All the terms are one view, and each other set of features is another."""
    terms = View(tuple(name for name in data.view.names if terms_of(data.encoder.steps[name])))
    blend = _of_terms(terms, data) if terms.names else Blend(())
    for name in data.view.names:
        if name not in terms.names:
            blend += _of_others(name, data, sample)
    return blend


def student_blend(data: Encoded, taught: LabelledSets) -> Blend:
    """A student has only terms."""
    prior = ridge_on_terms(data.view, data.encoder, Examples(taught.rows, taught.present), data.labels.classes)
    reweighted = candidates.reweighted_ridge("reweighted ridge", data.view, prior, taught.rows)
    return Blend((candidates.ridge_on_log_odds(data.view, prior),), (reweighted,))


def _of_terms(view: View, data: Encoded) -> Blend:
    prior = ridge_on_terms(view, data.encoder, data.labelled, data.labels.classes)
    names = () if prior.names is None else (candidates.names_as_terms(view, prior),)
    reweighted = candidates.reweighted_ridge("reweighted ridge", view, prior, data.labelled.rows)
    return Blend((candidates.ridge("ridge", view, prior), *names), (reweighted,))


def _of_others(name: str, data: Encoded, sample: Rows) -> Blend:
    view, points = View((name,)), sample.matrices[name]
    if sparse.issparse(points):  # a table with categories
        variance = PRIOR_VARIANCE * points.shape[0] / max(points.power(2).sum(), 1e-9)
        prior = KernelRidge(np.full(points.shape[1], variance, np.float32))
        return Blend((candidates.ridge(f"ridge on {name}", view, prior),))
    supervised = [candidates.ridge(f"ridge on {name}", view, None)]
    if name.partition(":")[0] == EMBEDDING:
        texts = pa.array(map(name_words, data.labels.classes), pa.large_string())
        vectors = data.encoder.steps[name].encode(pa.table({"text": texts}), {})
        supervised.append(candidates.names_as_vectors(f"names on {name}", view, vectors, points))
    discriminant = candidates.discriminant(f"discriminant on {name}", view, points, DENSE_SHRINKAGE)
    return Blend(tuple(supervised), (discriminant,))
