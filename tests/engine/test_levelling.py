"""Shards are shared out in proportion to threads, a few at a time."""

import numpy as np
import pytest

from softcount.engine.levelling import MOVES_A_WORKER, moves


@pytest.mark.parametrize("seed", range(20))
def test_levelling_ends_with_no_move_that_would_shorten_a_pass(seed):
    random = np.random.default_rng(seed)
    threads = {worker: int(random.integers(1, 9)) for worker in "abcde"}
    owners = dict(enumerate(random.choice(list("ab"), random.integers(200))))
    for _ in range(50):
        holdings = {worker: [shard for shard in owners if owners[shard] == worker] for worker in threads}
        planned = moves(holdings, threads)
        assert all([taker for _, taker in planned].count(worker) <= MOVES_A_WORKER for worker in threads)
        owners |= dict(planned)
    assert not planned
    slowest = max(len(holdings[worker]) / threads[worker] for worker in threads)
    assert all((len(holdings[worker]) + 1) / threads[worker] >= slowest for worker in threads)
