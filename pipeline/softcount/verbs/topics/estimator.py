"""`softcount.TopicModel`."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from softcount.api.base.conventions import as_configured
from softcount.api.base.estimator import Estimator
from softcount.api.inputs.rows import rereadable
from softcount.api.parameters import TopicsParameters
from softcount.arrays import Floats
from softcount.errors import InputError
from softcount.verbs.topics.spec import Spec

if TYPE_CHECKING:
    from sklearn.utils import Tags


class TopicModel(TopicsParameters, Estimator):
    """Latent Dirichlet allocation. The parameters are the options of `softcount topics`."""

    spec = Spec
    answer_option = None

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags()
        return tags

    def set_output(self, *, transform: str | None = None) -> Self:
        """Have `transform` give a "pandas" or "polars" frame, or the "default" array."""
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}  # scikit-learn's `clone` copies this attribute
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        self._require_fitted()
        return np.array([f"topicmodel{topic}" for topic in range(len(self.weights_))], object)

    def fit_transform(self, X: Any, y: Any = None, **rows: Any) -> Any:
        X = rereadable(X)
        return self.fit(X, **rows).transform(X)

    def transform(self, X: Any) -> Any:
        """(rows, topics) mixtures. A row with no known word gets the prior's; `predict_table` leaves it null."""
        container = getattr(self, "_sklearn_output_config", {}).get("transform")
        return as_configured(self._mixtures(X), X, self.get_feature_names_out(), container)

    def _mixtures(self, X: Any) -> Floats:
        """The rows' topic mixtures, always as an array, whereas `set_output` can make `transform` give a frame."""
        self._require_fitted()
        topics = self.model_.topics
        mixtures = topics.mixtures(self.model_.documents(self._rows(X, self.model_.inputs)))
        mixtures[~mixtures.any(axis=1)] = topics.alpha / topics.alpha.sum()
        return np.asarray(mixtures)

    def predict(self, X: Any) -> Any:
        """Each row's main topic."""
        return self._mixtures(X).argmax(axis=1)

    def score(self, X: Any, y: None = None) -> float:
        """The mean log-likelihood of the tokens in one half of each document, given the other half."""
        if not (perplexity := self.evaluate(X)["perplexity"]):
            raise InputError("The rows have too few known words to split into halves for scoring. Use longer ones.")
        return -float(np.log(perplexity))

    @property
    def topics_(self) -> list[list[str]]:
        """Each topic's top words, in order."""
        return list(self.model_.top_words(self.top_words))

    @property
    def weights_(self) -> Floats:
        """Each topic's share of the corpus."""
        return np.asarray(self.model_.topics.weights)

    @property
    def components_(self) -> Floats:
        """(topics, terms): P(term | topic), with the terms in the order of `vocabulary_`."""
        return np.asarray(self.model_.topics.word_probabilities.T)

    @property
    def vocabulary_(self) -> list[str]:
        return list(self.model_.terms.vocabulary.terms.to_pylist())
