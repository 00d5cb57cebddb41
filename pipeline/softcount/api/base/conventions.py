"""scikit-learn's conventions for an estimator, kept without importing it.

Its import takes longer than loading a model and predicting together. It asks nothing of an estimator but these
methods, so it is imported only inside those that it alone calls.
"""

import sys
from inspect import signature
from typing import TYPE_CHECKING, Any, Self

from softcount.arrays import Floats

if TYPE_CHECKING:
    from sklearn.utils import Tags


class Conventions:
    """What scikit-learn's `BaseEstimator` provides. The parameters are the arguments of the subclass's `__init__`."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters by name. With `deep`, also those of any estimator among them, as `learner__alpha`."""
        parameters = {name: getattr(self, name) for name in sorted(signature(type(self)).parameters)}
        for name, value in list(parameters.items()):
            if deep and hasattr(value, "get_params") and not isinstance(value, type):
                parameters |= {f"{name}__{inner}": item for inner, item in value.get_params().items()}
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        known = self.get_params(deep=False)
        for key in sorted(parameters):  # `learner` comes before `learner__alpha`
            name, _, inner = key.partition("__")
            if name not in known:
                raise ValueError(f"Invalid parameter {name!r} for estimator {self}. Valid parameters are: {[*known]}.")
            if inner:
                getattr(self, name).set_params(**{inner: parameters[key]})
            else:
                setattr(self, name, parameters[key])
        return self

    def __repr__(self) -> str:
        defaults = signature(type(self)).parameters
        given = self.get_params(deep=False)
        changed = [f"{name}={value!r}" for name, value in given.items() if repr(value) != repr(defaults[name].default)]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit, or use softcount.load.")


def as_configured(features: Floats, X: Any, names: Any, container: str | None) -> Any:
    """A transformer's output for X, in the `container` that its `set_output` chose, or else in scikit-learn's own."""
    if container is None and "sklearn" not in sys.modules:
        return features
    from sklearn.base import TransformerMixin

    class Finished(TransformerMixin):  # type: ignore[misc]
        """The mixin wraps `transform`, to give its result these names and the index of X."""

        def transform(self, X: Any) -> Floats:
            return features

        def get_feature_names_out(self) -> Any:
            return names

    return Finished().set_output(transform=container).transform(X)
