"""A probabilistic grammar as an estimator."""

from typing import Any

import pyarrow as pa

from softcount.api.base.estimator import Estimator
from softcount.api.inputs.rows import as_array, index_names
from softcount.api.parameters import GrammarParameters
from softcount.corpus.corpus import Source
from softcount.corpus.formats.text.brackets import are_trees
from softcount.verbs.grammar.spec import Spec


class Grammar(GrammarParameters, Estimator):
    """Parses sentences. `y` gives a tree in Penn brackets for each sentence, or None.

    >>> grammar = Grammar().fit("sentences.txt", labelled="treebank.ptb")
    >>> grammar.predict(["Dogs bark."])
    ['(ROOT (S (NP (NNS Dogs)) (VP (VBP bark)) (. .)))']
    """

    spec = Spec
    answer_option = "tree_column"

    def predict(self, X: Any) -> list[str | None]:
        """Each sentence's likeliest tree; None for one that is empty or longer than `max_length`."""
        return list(self._predictions(X)["tree"].to_pylist())

    def score(self, X: Any, y: Any = None) -> float:
        """Labelled bracket F1 on the trees `y`, or on rows that hold their trees."""
        return float(self.evaluate(X if y is None else pa.table({self.tree_column: as_array(y)}))["f1"])

    @property
    def rules_(self) -> pa.Table:
        self._require_fitted()
        return self.model_.rules()

    def _source(self, rows: Any) -> Source:
        """Read a plain sequence as sentences, or as trees if it is written in Penn brackets."""
        source = super()._source(rows)
        if not isinstance(source, pa.Table):
            return source
        names = [name for name in source.column_names if name == self.text_column or name not in index_names(rows)]
        if names == [self.text_column] and are_trees(source[self.text_column]):
            return source.rename_columns({self.text_column: self.tree_column})
        return source
