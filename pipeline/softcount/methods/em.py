"""Expectation maximisation (Dempster, Laird and Rubin 1977), once for every model that has hidden structure."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from softcount.engine.shards import Shards
from softcount.methods.rounds import Loop, Outcome, Record, iterate


class Latent(Protocol):
    def expect(self, shard: Any, /) -> Any:
        """The shard's soft counts. They add with `+`, and carry the shard's `log_likelihood`."""


M = TypeVar("M", bound=Latent)


def expectation_maximisation(
    corpus: Shards[Any],
    start: Callable[[], M],
    maximise: Callable[[M, Any], M],
    loop: Loop,
    log_prior: Callable[[M], float] = lambda model: 0.0,
    describe: Callable[[M], Record] = lambda model: {},
    weight: float = 1.0,
) -> Outcome[M]:
    """Alternate the workers' E-step with a central M-step.

    `maximise` is usually the model's own method; one that holds labelled rows keeps them from travelling with the
    model. `log_prior` is the part of the objective that the corpus does not give: smoothing and labelled rows.
    `describe` adds to the record of the round that made a model. `weight` is the corpus's, in the objective.
    """

    def step(model: M, number: int) -> tuple[M, Record]:
        counts = corpus.sum("e-step", model.expect)
        improved = maximise(model, counts)
        return improved, {"objective": float(weight * counts.log_likelihood + log_prior(model))} | describe(improved)

    return iterate(start, step, loop)
