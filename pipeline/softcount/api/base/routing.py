"""scikit-learn's metadata routing, by which a pipeline or a search passes arguments on to `fit` and `score`.

As in `conventions.py`, scikit-learn is imported only inside the methods that are of no use without it.
"""

from dataclasses import fields
from inspect import signature
from typing import TYPE_CHECKING, ClassVar, Self

from softcount.errors import InputError, nearest
from softcount.jobs.options import LearningJob

if TYPE_CHECKING:
    from sklearn.utils.metadata_routing import MetadataRequest

Alias = bool | str | None
"""Whether to take an argument, or the other name under which it comes. With None, it is an error to pass it."""


class Routing:
    spec: ClassVar[type[LearningJob]]

    def get_metadata_routing(self) -> "MetadataRequest":
        """The arguments that each method takes besides X and y, and which of them have been requested."""
        from sklearn.utils.metadata_routing import get_routing_for_object

        if hasattr(self, "_metadata_request"):
            return get_routing_for_object(self._metadata_request)  # a copy
        return self._get_default_requests()

    def set_fit_request(self, **requests: Alias) -> Self:
        """Ask to be passed further rows, such as `labelled`, `dev` or `test`."""
        return self._request("fit", requests)

    def set_score_request(self, **requests: Alias) -> Self:
        """Ask to be passed `sample_weight`."""
        if requests.get("sample_weight") and not self._weighs_scores():
            raise InputError(f"{type(self).__name__} has no weighted score. Leave out sample_weight.")
        return self._request("score", requests)

    def _weighs_scores(self) -> bool:
        return hasattr(self, "score") and "sample_weight" in signature(self.score).parameters

    def _get_default_requests(self) -> "MetadataRequest":
        """The scorers of scikit-learn 1.6 call this by its name."""
        from sklearn.utils.metadata_routing import MetadataRequest

        routing = MetadataRequest(owner=type(self).__name__)
        for field in fields(self.spec):
            if field.metadata["kind"] == "data" and field.name != "data":  # which is X
                routing.fit.add_request(param=field.name, alias=None)
        # `Pipeline.score` always routes a sample_weight, if only None, and fails unless its last step knows the name.
        routing.score.add_request(param="sample_weight", alias=None)
        return routing

    def _request(self, method: str, requests: dict[str, Alias]) -> Self:
        from sklearn import get_config
        from sklearn.utils.metadata_routing import UNCHANGED

        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(f"set_{method}_request needs sklearn.set_config(enable_metadata_routing=True).")
        routing = self.get_metadata_routing()
        of_method = getattr(routing, method)
        for name, alias in requests.items():
            if name not in of_method.requests:
                known = list(of_method.requests)
                raise TypeError(f"{method} takes no {name!r}.{nearest(name, known) if known else ''}")
            if alias != UNCHANGED:
                of_method.add_request(param=name, alias=alias)
        self._metadata_request: MetadataRequest = routing  # scikit-learn's `clone` copies this attribute
        return self
