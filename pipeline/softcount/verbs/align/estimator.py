"""Word alignment as an estimator."""

from typing import Any

import pyarrow as pa

from softcount.api.base.estimator import Estimator
from softcount.api.inputs.rows import as_array
from softcount.api.parameters import AlignParameters
from softcount.corpus.corpus import Source
from softcount.errors import InputError
from softcount.verbs.align.spec import Spec


class Aligner(AlignParameters, Estimator):
    """Links the words of sentence pairs. Besides the usual forms, rows may be a list of (source, target) pairs.

    >>> aligner = Aligner().fit("pairs.parquet")
    >>> aligner.predict([("la maison bleue", "the blue house")])
    ['0-0 1-2 2-1']
    """

    spec = Spec
    answer_option = "links_column"

    def predict(self, X: Any) -> list[str | None]:
        """Each pair's links, source first and from 0; None for a pair with an empty or overlong side."""
        return list(self._predictions(X)["links"].to_pylist())

    def score(self, X: Any, y: Any = None) -> float:
        """One minus the alignment error rate, against the links `y` or those that the rows hold."""
        return float(1 - self.evaluate(X, y)["aer"])

    @property
    def lexicon_(self) -> pa.Table:
        self._require_fitted()
        return self.model_.lexicon()

    def _source(self, rows: Any) -> Source:
        if not isinstance(rows, list | tuple):
            return super()._source(rows)
        if not all(isinstance(row, list | tuple) and len(row) == 2 for row in rows):
            raise InputError("Each row must be a (source, target) pair. Give files as Path objects.")
        names = self.source_column, self.target_column
        return pa.table({name: as_array([row[side] for row in rows]) for side, name in enumerate(names)})
