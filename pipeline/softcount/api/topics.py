"""`softcount.TopicModel`."""

from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from softcount.api.estimator import Estimator
from softcount.api.inputs import rereadable
from softcount.api.parameters import TopicsParameters
from softcount.arrays import Floats
from softcount.errors import InputError
from softcount.tasks.verbs.topics.spec import Spec


class TopicModel(TopicsParameters, ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):  # type: ignore[misc]
    """Latent Dirichlet allocation. The parameters are the options of `softcount topics`."""

    spec = Spec
    answer_option = None

    def fit_transform(self, X: Any, y: Any = None, **rows: Any) -> Floats:
        X = rereadable(X)
        return self.fit(X, **rows)._mixtures(X)

    def transform(self, X: Any) -> Floats:
        """(rows, topics) mixtures. A row with no known word gets the prior's; `predict_table` leaves it null."""
        return self._mixtures(X)

    def _mixtures(self, X: Any) -> Floats:
        """The rows' topic mixtures, always as an array, whereas `set_output` can make `transform` give a frame."""
        check_is_fitted(self, "model_")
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
    def _n_features_out(self) -> int:
        """The number of topics, which `get_feature_names_out` names topicmodel0, topicmodel1 and so on."""
        return len(self.weights_)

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
