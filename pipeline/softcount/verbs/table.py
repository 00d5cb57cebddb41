"""The table of verbs, in the order in which `--help` lists them."""

from softcount.jobs.options import Job
from softcount.verbs.align import spec as align
from softcount.verbs.brown import spec as brown
from softcount.verbs.classify import spec as classify
from softcount.verbs.cluster import spec as cluster
from softcount.verbs.condense import spec as condense
from softcount.verbs.evaluate import spec as evaluate
from softcount.verbs.grammar import spec as grammar
from softcount.verbs.import_ import spec as import_
from softcount.verbs.lookup import spec as lookup
from softcount.verbs.predict import spec as predict
from softcount.verbs.save import spec as save
from softcount.verbs.suggest import spec as suggest
from softcount.verbs.tag import spec as tag
from softcount.verbs.topics import spec as topics

SPECS: tuple[type[Job], ...] = (
    align.Spec,
    brown.Spec,
    classify.Spec,
    cluster.Spec,
    condense.Spec,
    grammar.Spec,
    tag.Spec,
    topics.Spec,
    evaluate.Spec,
    import_.Spec,
    lookup.Spec,
    predict.Spec,
    save.Spec,
    suggest.Spec,
)
VERBS = {spec.verb: spec for spec in SPECS}
