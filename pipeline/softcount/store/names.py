"""The name under which each class is stored. A stored file can name no class but these.

A stored name never changes. Those of format 1 look like the paths that their classes once had, but mean nothing more.
To move or rename a class, change the right-hand side of its line. To rename a field, add it to `FIELDS`. A new field
needs a default under which a stored model predicts as it did.
"""

from pkgutil import resolve_name
from typing import Any

CLASSES = {  # stored name: "module:Class", under softcount. A class is imported only when a file names it
    "corpus.columns.Column": "corpus.columns.column:Column",
    "corpus.columns.JoinedText": "corpus.columns.column:JoinedText",
    "corpus.columns.Label": "corpus.columns.labels:Label",
    "corpus.columns.Text": "corpus.columns.column:Text",
    "corpus.label_sets.LabelSet": "corpus.columns.label_sets:LabelSet",
    "corpus.measurements.Category": "corpus.columns.measurements:Category",
    "corpus.measurements.Number": "corpus.columns.measurements:Number",
    "corpus.measurements.Vector": "corpus.columns.measurements:Vector",
    "evaluation.CheckRows": "evaluation.check_rows:CheckRows",
    "evaluation.drift.Moments": "evaluation.drift:Moments",
    "features.bags.Analyser": "features.text.bags:Analyser",
    "features.bitexts.BitextEncoder": "features.structured.bitexts:BitextEncoder",
    "features.embeddings.Embedding": "features.pretrained.embedding:Embedding",
    "features.encoder.Encoder": "features.encoder:Encoder",
    "features.guide.Guide": "features.dense.guide:Guide",
    "features.lsa.Lsa": "features.dense.lsa:Lsa",
    "features.measurements.Fields": "features.dense.measurements:Fields",
    "features.measurements.Vectors": "features.dense.measurements:Vectors",
    "features.names.Names": "features.words.names:Names",
    "features.prefixes.PrefixAnalyser": "features.words.prefixes:PrefixAnalyser",
    "features.pretrained.Configuration": "features.pretrained.configuration:Configuration",
    "features.pretrained.Dense": "features.pretrained.pooling:Dense",
    "features.pretrained.Pooling": "features.pretrained.pooling:Pooling",
    "features.pretrained.Pretrained": "features.pretrained.loading:Pretrained",
    "features.pretrained.StaticVectors": "features.words.pretrained:StaticVectors",
    "features.pretrained.TokenEncoder": "features.words.pretrained:TokenEncoder",
    "features.pretrained.TunedEncoder": "features.pretrained.tuned:TunedEncoder",
    "features.affixes.Affixes": "features.structured.affixes:Affixes",
    "features.segmenter.Segmenter": "features.structured.segmenter:Segmenter",
    "features.spelling.Attributes": "features.words.spelling:Attributes",
    "features.passages.Passages": "features.text.passages:Passages",
    "features.structured.Cuts": "features.structured.cuts:Cuts",
    "features.terms.Terms": "features.text.terms:Terms",
    "features.tokeniser.Tokeniser": "features.text.tokeniser:Tokeniser",
    "features.treebank.TreebankTokeniser": "features.structured.treebank:TreebankTokeniser",
    "features.vocabulary.Vocabulary": "features.text.vocabulary:Vocabulary",
    "features.word_clusters.WordClusters": "features.words.word_clusters:WordClusters",
    "features.word_pairs.WordsAndPairs": "features.text.word_pairs:WordsAndPairs",
    "features.word_vectors.WordVectors": "features.words.word_vectors:WordVectors",
    "methods.audit.Audit": "evaluation.audit:Audit",
    "methods.blend.Trial": "methods.classification.auto.trial:Trial",
    "methods.cross_validation.HeldOut": "methods.classification.cross_validation:HeldOut",
    "methods.mix_estimate.MixEstimate": "methods.classification.class_mix:MixEstimate",
    "methods.mix_estimate.MixSource": "methods.classification.class_mix:MixSource",
    "methods.parsing.DependencyParser": "methods.parsing.parser:DependencyParser",
    "methods.parsing.HeadModel": "methods.parsing.parser:HeadModel",
    "methods.parsing.RelationModel": "methods.parsing.parser:RelationModel",
    "methods.prototypes.Prototypes": "methods.prototypes.rule:Prototypes",
    "methods.pseudo_labels.PseudoLabels": "methods.classification.pseudo_labels:PseudoLabels",
    "methods.tagging.baum_welch.Guesser": "methods.tagging.baum_welch:Guesser",
    "methods.tagging.baum_welch.HmmTagger": "methods.tagging.baum_welch:HmmTagger",
    "methods.tagging.baum_welch.Symbols": "methods.tagging.baum_welch:HmmVocabulary",
    "methods.tagging.discriminative.CrfTagger": "methods.tagging.discriminative:CrfTagger",
    "methods.tagging.discriminative.Representations": "methods.tagging.discriminative:Representations",
    "methods.tagging.entities.SpanTagger": "methods.tagging.entities:SpanTagger",
    "methods.tagging.stacking.Stack": "methods.tagging.stacking:StackedFeatures",
    "methods.tagging.stacking.StackedTagger": "methods.tagging.stacking:StackedTagger",
    "methods.wrapper.Pupil": "methods.classification.wrappers.wrapper:Member",
    "models.alignment.hmm.Jumps": "models.alignment.hmm:Jumps",
    "models.alignment.ibm.Diagonal": "models.alignment.ibm:Diagonal",
    "models.alignment.lexicon.Lexicon": "models.alignment.lexicon:Lexicon",
    "models.alignment.model.AlignmentModel": "models.alignment.model:AlignmentModel",
    "models.alignment.table.Table": "models.alignment.table:PairTable",
    "models.brown.exchange.Exchange": "models.brown.exchange:Exchange",
    "models.brown.merge.Merge": "models.brown.merge:Merge",
    "models.clustering.centres.Centres": "models.clustering.centres:Centres",
    "models.clustering.clusterer.LabelledClusters": "models.clustering.clusterer:LabelledClusters",
    "models.clustering.gaussians.Gaussians": "models.clustering.gaussians:Gaussians",
    "models.clustering.linkage.Dendrogram": "models.clustering.linkage:Dendrogram",
    "models.clustering.linkage.Leaves": "models.clustering.linkage:Leaves",
    "models.clustering.multinomials.Multinomials": "models.clustering.multinomials:Multinomials",
    "models.counts.RowCounts": "models.counts:RowCounts",
    "models.counts.WholeNumbers": "models.whole_numbers:WholeNumbers",
    "models.grammar.pcfg.Pcfg": "models.grammar.pcfg:Pcfg",
    "models.judges.Majority": "models.classification.row_scorers:MajorityVote",
    "models.judges.Product": "models.classification.row_scorers:ProductOfExperts",
    "models.judges.Voter": "models.classification.row_scorers:ViewScorer",
    "models.knn.Knn": "models.neighbours.knn:Knn",
    "models.knn.Neighbours": "models.neighbours.knn:Neighbours",
    "models.lda.gibbs.Gibbs": "models.lda.gibbs:Gibbs",
    "models.lda.gibbs.TopicCounts": "models.lda.gibbs:TopicCounts",
    "models.lda.topics.Topics": "models.lda.topics:Topics",
    "models.lda.variational.Variational": "models.lda.variational:Variational",
    "models.linear.Linear": "models.classification.linear:Linear",
    "models.membership.Membership": "models.classification.membership:Membership",
    "models.membership.Projection": "models.classification.membership:Projection",
    "models.membership.Space": "models.classification.membership:Space",
    "models.multi_label.Calibration": "models.multi_label.scorer:RivalCalibration",
    "models.multi_label.LabelScorer": "models.multi_label.scorer:LabelScorer",
    "models.naive_bayes.Mixture": "models.classification.naive_bayes:Mixture",
    "models.naive_bayes.NaiveBayes": "models.classification.naive_bayes:NaiveBayes",
    "models.naive_bayes.RoundedMixture": "models.classification.rounded_naive_bayes:RoundedMixture",
    "models.naive_bayes.RoundedTerms": "models.classification.rounded_naive_bayes:RoundedTerms",
    "models.pairs.PairCounts": "models.pairs:PairCounts",
    "models.parsing.Attacher": "models.parsing.attacher:Attacher",
    "models.parsing.Templates": "models.parsing.templates:Templates",
    "models.rows.Examples": "models.rows:Examples",
    "models.rows.Rows": "models.rows:Rows",
    "models.rows.View": "models.rows:View",
    "models.tagging.crf.Crf": "models.tagging.crf:Crf",
    "models.tagging.hmm.Hmm": "models.tagging.hmm:Hmm",
    "tasks.align.model.WordAligner": "trained.aligner:WordAligner",
    "tasks.brown.model.BrownModel": "trained.brown:BrownModel",
    "tasks.classifier.ClassifierModel": "trained.classifier:ClassifierModel",
    "tasks.classifier.Decider": "trained.classifier:Predictor",
    "tasks.classify.Outsiders": "verbs.classify.decisions.outsiders:Outsiders",
    "tasks.classify.Validation": "verbs.classify.held_out:Validation",
    "tasks.cluster.model.ClusterModel": "trained.clustering:ClusterModel",
    "tasks.grammar.model.Parser": "trained.grammar:GrammarModel",
    "tasks.grammar.model.Reader": "trained.grammar:Reader",
    "tasks.multi_label.LabelSetPredictor": "trained.multi_label:LabelSetPredictor",
    "tasks.multi_label.MultiLabelModel": "trained.multi_label:MultiLabelModel",
    "tasks.parse.Heads": "labels.trees:Heads",
    "tasks.parse.ParserModel": "trained.parser:ParserModel",
    "tasks.tag.columns.Sentence": "labels.tags.columns:Sentence",
    "tasks.tag.columns.Tags": "labels.tags.columns:Tags",
    "tasks.tag.entities.EntityModel": "trained.entities:EntityModel",
    "tasks.tag.entities.Notation": "labels.tags.notation:Notation",
    "tasks.tag.entities.Scheme": "labels.tags.scheme:Scheme",
    "tasks.tag.model.TaggerModel": "trained.tagger:TaggerModel",
    "tasks.topics.model.LdaModel": "trained.topics:LdaModel",
    "trained.profile.CorpusProfile": "trained.profile:CorpusProfile",
    "trained.profile.Profiler": "trained.profile:Profiler",
    # Only a pickled estimator holds these.
    "models.learner.ScikitScorer": "models.classification.learner:ScikitScorer",
    "report.figures.Cell": "report.figures:Cell",
    "report.figures.Curve": "report.figures:Curve",
    "report.figures.Dendrogram": "report.figures:ClusterTree",
    "report.figures.Dependencies": "report.figures:Dependencies",
    "report.figures.Estimate": "report.figures:Estimate",
    "report.figures.Grid": "report.figures:Grid",
    "report.figures.Intervals": "report.figures:Intervals",
    "report.figures.Node": "report.figures:Node",
    "report.figures.Parse": "report.figures:Parse",
    "report.figures.Series": "report.figures:Series",
    "report.figures.Word": "report.figures:Word",
    "report.summary.Marked": "report.summary:Marked",
    "report.summary.Piece": "report.summary:Piece",
    "report.summary.Summary": "report.summary:Summary",
    "report.summary.Table": "report.summary:Table",
}
FIELDS = {  # by stored name, the fields that have been renamed: {stored: in the code}
    "methods.pseudo_labels.PseudoLabels": {"merits": "priorities"},
    "methods.tagging.stacking.StackedTagger": {"judge": "scorer"},
    "methods.wrapper.Pupil": {"voter": "view_scorer"},
    "models.judges.Majority": {"judges": "scorers"},
    "models.judges.Product": {"judges": "scorers"},
    "tasks.classifier.ClassifierModel": {"decider": "predictor"},
    "tasks.classifier.Decider": {"judge": "scorer"},
}

_NAMES = {f"softcount.{location}": name for name, location in CLASSES.items()}


class UnknownName(Exception):
    """A file names a class or a field that this version does not have."""


def has_stored_name(kind: type) -> bool:
    return _location(kind) in _NAMES


def stored_name(kind: type) -> str:
    location = _location(kind)
    if location not in _NAMES:
        raise TypeError(f"{location} cannot be stored. If it is a dataclass of softcount's, name it in store/names.py.")
    return _NAMES[location]


def stored_class(name: str) -> Any:
    if name not in CLASSES:
        raise UnknownName(name)
    return resolve_name(f"softcount.{CLASSES[name]}")


def _location(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"
