"""Files are handled by the rules of Windows too, which these tests impose on the system that they run on."""

import os
from pathlib import Path

import psutil
import pytest

from softcount.store.place import Place
from softcount.store.runs.claim import locked


def refuse_if_open(path):
    if os.path.realpath(path) in {file.path for file in psutil.Process().open_files()}:
        raise PermissionError(f"{path} is being used by another process")


def test_a_file_for_an_object_store_is_closed_before_it_is_sent(monkeypatch):
    place = Place.at("memory://sent.csv")

    def put_file(self, source, target):
        refuse_if_open(source)
        self.pipe_file(target, Path(source).read_bytes())

    monkeypatch.setattr(Place, "in_object_store", True)
    monkeypatch.setattr(type(place.system), "put_file", put_file)
    with place.streaming() as stream:
        stream.write(b"rows")
    assert place.read() == b"rows"
    place.system.rm_file(place.path)


def test_a_file_is_replaced_at_a_stroke_where_rename_refuses_to(tmp_path, monkeypatch):
    def rename(source, target):
        raise FileExistsError(target)

    monkeypatch.setattr(os, "rename", rename)
    (file := tmp_path / "file").write_text("old")
    os.link(file, tmp_path / "same file")  # It would show any writing into the old one.
    Place.at(str(file)).write(b"new")
    assert (file.read_text(), (tmp_path / "same file").read_text()) == ("new", "old")


@pytest.mark.parametrize("strict", [False, True])
def test_a_lock_leaves_nothing_behind(tmp_path, monkeypatch, strict):
    def remove(path):
        refuse_if_open(path)
        os.unlink(path)

    if strict:
        monkeypatch.setattr(os, "remove", remove)
    with locked(Place.at(str(tmp_path / "new"))):
        assert (tmp_path / "new/.lock").exists()
    assert not list(tmp_path.iterdir())
