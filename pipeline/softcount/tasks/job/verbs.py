"""The table of verbs, in the order in which `--help` lists them."""

from softcount.tasks.job.options import Job
from softcount.tasks.verbs.align import spec as align
from softcount.tasks.verbs.brown import spec as brown
from softcount.tasks.verbs.classify import spec as classify
from softcount.tasks.verbs.cluster import spec as cluster
from softcount.tasks.verbs.condense import spec as condense
from softcount.tasks.verbs.evaluate import spec as evaluate
from softcount.tasks.verbs.grammar import spec as grammar
from softcount.tasks.verbs.import_ import spec as import_
from softcount.tasks.verbs.lookup import spec as lookup
from softcount.tasks.verbs.predict import spec as predict
from softcount.tasks.verbs.save import spec as save
from softcount.tasks.verbs.suggest import spec as suggest
from softcount.tasks.verbs.tag import spec as tag
from softcount.tasks.verbs.topics import spec as topics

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
