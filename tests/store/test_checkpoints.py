"""A checkpoint is read whole, or passed over."""

import numpy as np
import pytest

from softcount import InputError
from softcount.engine.shards import Shards
from softcount.methods.rounds import Loop
from softcount.methods.unsupervised.topics import Lda
from softcount.models.neighbours.knn import Knn
from softcount.models.sequences import Sequences
from softcount.store.checkpoints import Checkpoints, DamagedCheckpoint
from softcount.store.names import CLASSES
from softcount.store.place import Place


@pytest.fixture
def checkpoints(tmp_path):
    kept = Checkpoints(Place.at(str(tmp_path)))
    for round in range(1, 6):
        kept.save(round, np.full(40, round))
    return kept


def test_the_last_two_rounds_are_kept(checkpoints, tmp_path):
    assert sorted(path.name for path in tmp_path.iterdir()) == ["round-000004", "round-000005"]
    assert checkpoints.latest()[0] == 5
    assert (checkpoints / "another").latest() is None


def test_no_damage_passes_for_a_state(checkpoints, tmp_path):
    file = tmp_path / "round-000005/state.zip"
    whole = file.read_bytes()
    for at in range(0, len(whole), 3):
        file.write_bytes(whole[:at])
        assert set(checkpoints.latest()) == {4}
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1 :])
        assert set(checkpoints.latest()) in ({4}, {5})  # not every byte of a zip file matters


def test_a_checkpoint_from_another_version_is_not_taken_for_torn(checkpoints, monkeypatch):
    checkpoints.save(6, Knn())
    monkeypatch.delitem(CLASSES, "models.knn.Knn")
    with pytest.raises(InputError, match="version that wrote it"):
        checkpoints.latest()


def test_a_sampler_with_a_torn_shard_state_resumes_from_the_round_before(tmp_path):
    def sampled(rounds, folder):
        loop = Loop(rounds, checkpoints=Checkpoints(Place.at(str(tmp_path / folder))))
        return lda.gibbs(1, loop.checkpoints.shard_states(None), loop).history

    documents = Sequences(np.random.default_rng(0).integers(10, size=200, dtype=np.int32), np.arange(0, 201, 20))
    lda = Lda(Shards.here(documents), vocabulary=10, topics=2, restarts=1)
    sampled(3, "torn")
    max(tmp_path.glob("torn/*/shard-0.zip")).write_bytes(b"")
    with pytest.raises(DamagedCheckpoint, match="resumes from the one before"):
        sampled(5, "torn")
    assert sampled(5, "torn") == sampled(5, "whole")
