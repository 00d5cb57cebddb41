"""The sample's distinct rows, encoded once. Models learn from them, and picks are made among them."""

from threading import Lock

import numpy as np
import pyarrow as pa

from softcount.active.stock import KEY, as_texts
from softcount.arrays import Floats, Ints
from softcount.features.encoder import Encoder
from softcount.methods.classification.active import DIMENSIONS, typical_of_clusters
from softcount.methods.classification.space import learn_space, nearest, spherical_k_means
from softcount.models.rows import Rows, View


class Pool:
    def __init__(self, table: pa.Table, encoder: Encoder, view: View, rows: Rows, seed: int) -> None:
        """`view` has the features that the user named. A row with none of them is left out."""
        self.table, self.rows = table.filter(rows.filled), rows.take(rows.filled)
        self.encoder, self.view, self.seed = encoder, view, seed
        self.keys: Ints = self.table[KEY].to_numpy()
        self.space = learn_space(self.rows, view.names, DIMENSIONS, seed)
        self.points: Floats = self.space.of(self.rows)
        self._known, self._places = self.rows.take(np.arange(0)), dict[str, int]()
        self._lock = Lock()

    def encoded(self, texts: list[str]) -> Rows:
        """Each text is encoded only once, since a pretrained encoder is slow."""
        with self._lock:
            if new := [text for text in dict.fromkeys(texts) if text not in self._places]:
                self._known = Rows.joined(
                    [self._known, self.encoder.encode(as_texts(new)).only(tuple(self.rows.matrices))]
                )
                self._places |= {text: at for at, text in enumerate(new, len(self._places))}
            rows = self._known.take(np.array([self._places[text] for text in texts], np.int64))
        return Rows(np.arange(len(texts)), rows.matrices)

    def typical(self, among: Ints, count: int) -> Ints:
        """A row from the middle of each of so many clusters, the largest first."""
        points = self.points[among]
        clusters = nearest(points, spherical_k_means(points, count, np.random.default_rng(self.seed)))
        picked = typical_of_clusters(points, clusters, len(np.unique(clusters)), self.seed)
        return among[picked[np.argsort(-np.bincount(clusters)[clusters[picked]], kind="stable")]]

    def middle_of(self, texts: list[str]) -> Floats:
        """A direction in the space of the `points`."""
        rows = self.encoded(texts)
        return np.asarray(self.space.of(rows)[rows.filled].sum(axis=0))
