"""A scikit-learn classifier for the pickle in store/released, where a real one would tie it to one version."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class MeanLearner(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.means_ = np.array([np.asarray(X[y == label].mean(axis=0)).ravel() for label in self.classes_])
        return self

    def decision_function(self, X):
        return X @ self.means_.T
