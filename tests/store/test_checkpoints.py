"""A checkpoint is read whole, or passed over."""

import numpy as np
import pytest

from softcount import InputError
from softcount.models.neighbours.knn import Knn
from softcount.store.checkpoints import Checkpoints, DamagedCheckpoint
from softcount.store.names import CLASSES
from softcount.store.place import Place


@pytest.fixture
def checkpoints(tmp_path):
    kept = Checkpoints(Place.at(str(tmp_path)))
    for round in range(1, 6):
        kept.shard_states(None).save(round, 0, round)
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


def test_a_torn_shard_state_takes_its_round_with_it(checkpoints, tmp_path):
    (tmp_path / "round-000005/shard-0.zip").write_bytes(b"")
    with pytest.raises(DamagedCheckpoint, match="resumes from the one before"):
        checkpoints.shard_states(None).load(5, 0)
    assert checkpoints.latest()[0] == checkpoints.shard_states(None).load(4, 0) == 4
