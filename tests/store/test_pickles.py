"""A pickled estimator opens after its classes have moved."""

import copy
import io
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
import toy
from mean_learner import MeanLearner
from sklearn.base import clone

import softcount

RELEASED = Path(__file__).parent / "released"
TEXTS = ["w1 w4", "w0 w3 red", "door w2"]
OPEN_ALL = f"""
import json, pickle, sys, joblib, softcount
def answers(estimator):
    parts = estimator, estimator.summary_, estimator.model_.predictor
    assert all(".moved_" in type(part).__module__ for part in parts)
    return estimator.predict_proba({TEXTS}).tolist()
new = [pickle.load(open("new.pickle", "rb")), joblib.load("new.joblib")]
old = [softcount.unpickle(open(file, "rb")) for file in sys.argv[1:]]
print(json.dumps(list(map(answers, new + old))))
"""


class Subclass(softcount.Classifier):
    pass


@pytest.fixture(scope="module")
def fitted():
    estimator = softcount.Classifier(method="tri-training", learner=MeanLearner(), rounds=1, folds=2)
    return estimator.fit(toy.texts(60).drop_columns("label"), labelled=toy.texts(15, 1), test=toy.texts(15, 2))


def globals_in(content):
    """The modules and names that a pickle imports."""
    found = set()

    class Recording(pickle.Unpickler):
        def find_class(self, module, name):
            found.add((module, name))
            return super().find_class(module, name)

    Recording(io.BytesIO(content)).load()
    return found


def write_moved_package(folder):
    """Do as a developer would: move every package, rename a class, and drop one that only checkpoints hold."""
    source = Path(softcount.__file__).parent
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("__pycache__"))
    packages = [file.parent.name for file in source.glob("*/__init__.py")]
    either = "|".join(packages)
    for file in folder.rglob("*.py"):
        text = re.sub(rf"\bsoftcount\.({either})\b", r"softcount.moved_\1", file.read_text())
        text = re.sub(rf'": "({either})\.(?=[\w.]+:)', r'": "moved_\1.', text)  # where the stored names point
        text = re.sub(r"(?<![\w.])Tokeniser\b", "Splitter", text)
        file.write_text(re.sub(r' +"methods\.audit\.Audit": .*\n', "", text))
    for package in packages:
        (folder / package).rename(folder / f"moved_{package}")


def test_pickles_of_today_and_of_each_release_open_after_every_module_has_moved(fitted, tmp_path):
    (tmp_path / "new.pickle").write_bytes(pickle.dumps(fitted))
    joblib.dump(fitted, tmp_path / "new.joblib")
    shutil.unpack_archive(RELEASED / "0.2.0/runs.tar.xz", tmp_path / "0.2.0")
    old = [RELEASED / "0.1.0/estimator.pickle", tmp_path / "0.2.0/scikit-learn/estimator.pickle"]
    write_moved_package(tmp_path / "softcount")

    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    command = [sys.executable, "-c", OPEN_ALL, *old]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    estimators = [fitted, fitted, *(softcount.unpickle(io.BytesIO(file.read_bytes())) for file in old)]
    np.testing.assert_allclose(json.loads(done.stdout), [one.predict_proba(TEXTS) for one in estimators], atol=1e-6)


def test_no_kind_of_estimator_is_pickled_with_the_name_of_a_module(fitted, unpacked):
    estimators = [fitted, *(softcount.load(model) for model in unpacked.glob("*/model"))]
    estimators += [softcount.unpickle(io.BytesIO(file.read_bytes())) for file in unpacked.glob("*/*.pickle")]
    ours = {found for found in globals_in(pickle.dumps(estimators)) if found[0].startswith("softcount")}
    assert ours == {("softcount", "_from_pickle")}


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one, 2))])
@pytest.mark.parametrize("kind", [softcount.Classifier, Subclass])
def test_a_copy_is_whole(fitted, kind, duplicate):
    original = kind()
    vars(original).update(vars(fitted), remark=["the user's own"])
    twin = duplicate(original)
    assert (type(twin), vars(twin).keys()) == (kind, vars(original).keys())
    assert (twin.summary_, twin.metrics_, twin.remark) == (fitted.summary_, fitted.metrics_, original.remark)
    assert (twin.model_ is fitted.model_) == (duplicate is copy.copy)
    np.testing.assert_array_equal(twin.predict_proba(TEXTS), fitted.predict_proba(TEXTS))
    assert repr(clone(twin)) == repr(original)


def test_a_pickle_from_a_newer_version_says_so(fitted):
    content = pickle.dumps(fitted).replace(b"features.terms.Terms", b"features.terms.Later")
    with pytest.raises(softcount.InputError, match=r"features\.terms\.Later.*Upgrade"):
        pickle.loads(content)
