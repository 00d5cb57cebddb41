"""`classify --tune-encoder`, on a tiny BERT with random weights, which knows nothing until it is tuned."""

import pickle
import re
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toy
from chat_server import serving
from tiny_encoder import write_bert, write_encoder

import softcount
from softcount.errors import InputError
from softcount.features.pretrained import loading, tuned
from softcount.features.pretrained.tuned import TunedEncoder
from softcount.methods.classification import student
from softcount.store.vector_cache import VARIABLE
from softcount.verbs.classify import judging

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "not", "very", *(f"w{number}" for number in range(90))]


def ordered(count, seed):
    """The class is a matter of where a word stands, which no bag of words or of their pairs can see."""
    random, texts = np.random.default_rng(seed), []
    for row in range(count):
        words = [f"w{number}" for number in random.integers(90, size=6)]
        words[1], words[4] = ("not", "very") if row % 2 else ("very", "not")
        texts.append(" ".join(words))
    return pa.table({"text": texts, "label": [("early", "late")[row % 2] for row in range(count)]})


def noise(count, seed):
    labels = np.random.default_rng(seed).permutation(toy.NAMES[np.arange(count) % 3])
    return pa.table({"text": toy.texts(count, seed)["title"], "label": labels})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(tmp_path / "vectors"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def saved_bert(tmp_path_factory):
    pytest.importorskip("sentence_transformers", reason="the sentence-transformers extra is not installed")
    folder = tmp_path_factory.mktemp("bert")
    write_bert(folder, WORDS)
    return folder


@pytest.fixture
def bert(saved_bert, monkeypatch):
    monkeypatch.setattr("softcount.features.pretrained.fine_tuning.LEARNING_RATE", 0.01)  # It starts from nothing.
    return f"embedding:{saved_bert}"


@pytest.fixture
def fit(bert, one_worker):
    def run(corpus, labelled, dev=None, test=None, checked=None, **options):
        options = {"features": bert, "tune_encoder": True, "rounds": 1, "scheduler": one_worker} | options
        rows = {"labelled": labelled, "dev": dev, "test": test, "checked": checked}
        given = {name: table for name, table in rows.items() if table}
        return softcount.Classifier(**options).fit(corpus.select(["text"]), **given)

    return run


@pytest.fixture
def tunings(monkeypatch):
    """Each encoder that is tuned, with the texts that tuned it."""
    found, original = [], TunedEncoder.fit

    def recorded(base, texts, *others):
        found.append((original(base, texts, *others), set(texts)))
        return found[-1][0]

    monkeypatch.setattr(TunedEncoder, "fit", recorded)
    return found


def test_tuning_learns_what_the_frozen_encoder_and_the_words_cannot(fit):
    corpus, labelled, test = ordered(200, 0), ordered(60, 1), ordered(200, 2)
    frozen, model = (fit(corpus, labelled, test=test, tune_encoder=tune) for tune in (False, True))
    scores = model.metrics_
    assert scores["test"]["accuracy"] > 0.95 > 0.8 > frozen.metrics_["test"]["accuracy"]
    assert scores["cross_validation"]["accuracy"] > 0.9
    assert scores["test"]["calibration_error"] < 0.1
    assert scores["tuning"]["weight"] > 0.5
    assert scores["tuning"]["gain"] > 0.1
    for name in ("class_mix", "candidates"):  # Nothing else has seen the tuned encoder.
        assert scores[name] == frozen.metrics_[name]
    assert scores["cross_validation"]["baseline_accuracy"] == frozen.metrics_["cross_validation"]["baseline_accuracy"]
    assert "The encoder was tuned on 60 rows" in " ".join(model.summary_.notes)


@pytest.mark.parametrize("kind", ["folds", "no corpus", "check rows", "dev", "dev and check rows"])
def test_labels_that_are_noise_are_learned_and_still_score_chance(fit, tunings, kind):
    labelled, dev = noise(90, 1), noise(90, 2) if "dev" in kind else None
    corpus = labelled[:3] if kind == "no corpus" else pa.concat_tables([labelled, noise(150, 3)])
    if "check" in kind:
        model = fit(noise(150, 3), None, dev, checked=labelled)
    else:  # Repeats must share a fold, and a dev row must not tune.
        model = fit(corpus, pa.concat_tables([labelled, labelled[:30], *([dev[:30]] if dev else [])]), dev)
    encoder, seen = max(tunings, key=lambda tuning: len(tuning[1]))
    assert seen == set(labelled["text"].to_pylist())
    assert len(tunings) == model.metrics_["tuning"]["encoders"] == (11 if "check" in kind else 1 if dev else 5)
    answers = toy.NAMES[encoder.scores(labelled["text"].to_pylist()).argmax(axis=1)]
    assert np.mean(answers == labelled["label"].to_pylist()) > 0.6
    if kind != "dev":
        low, high = model.metrics_["cross_validation"]["accuracy_interval"]
        assert low < 1 / 3 < high
        assert model.metrics_["cross_validation"]["accuracy"] < 0.45
    assert model.metrics_["tuning"]["weight"] < 0.8
    assert model.predict_proba(noise(100, 4)["text"].to_pylist()).max(axis=1).mean() < 0.55


@pytest.mark.parametrize(("others", "measured"), [(150, 150), (10, 0)])
def test_copies_of_the_labelled_rows_in_the_corpus_do_not_calibrate(fit, monkeypatch, others, measured):
    samples, original = [], judging.calibrate

    def recorded(scorer, problem, *rest):
        samples.append(problem.sample.numbers)
        return original(scorer, problem, *rest)

    monkeypatch.setattr(judging, "calibrate", recorded)
    labelled = ordered(60, 1)
    fit(pa.concat_tables([labelled, ordered(others, 0)]), labelled, folds=2)
    assert [numbers.tolist() for numbers in samples] == [list(range(60, 60 + measured))]


def test_a_run_is_the_same_on_any_cluster_and_its_model_travels(
    bert, saved_bert, command, contents, one_worker, three_workers, tmp_path
):
    shutil.copytree(saved_bert, "bert")
    texts = [*ordered(100, 0)["text"].to_pylist(), ""]
    pq.write_table(pa.table({"text": texts}), "corpus.parquet")
    pq.write_table(ordered(20, 1), "labelled.parquet")
    job = ["classify", "corpus.parquet", "--labelled", "labelled.parquet", "--features", "embedding:bert"]
    job += ["--tune-encoder", "--rounds", 1, "--folds", 2, "--export", 0.5, "--probabilities"]
    command(*job, "--out", "run", "--scheduler", one_worker)
    shutil.rmtree("vectors")
    command(*job, "--out", "again", "--scheduler", three_workers)
    first, second = contents("run"), contents("again")
    assert first == second
    assert {name.rpartition(".")[2] for name in first} == {"json", "npy", "parquet"}
    command("suggest", "run", "--count", 5, "--out", "next.csv", "--scheduler", one_worker)
    command(*job, "--seed", 1, "--out", "other", "--scheduler", one_worker)  # with the first one's vectors cached

    for run in ("other", "run"):
        written, model = pq.read_table(f"{run}/predictions"), softcount.load(run)
        assert written["prediction"][-1].as_py() is None
        expected = written["probability_early"].to_pylist()[:9]
        assert model.predict_proba(texts[:9])[:, 0] == pytest.approx(expected, abs=1e-4)  # too few to be cached
    assert pickle.loads(pickle.dumps(model)).predict_proba(texts[:9])[:, 0] == pytest.approx(expected, abs=1e-4)
    model.save("whole", with_encoder=True)
    shutil.rmtree("bert")
    tuned._network.cache_clear()
    assert softcount.load("whole").predict_proba(texts[:9])[:, 0] == pytest.approx(expected, abs=1e-4)


def test_thresholds_and_rows_of_no_class_go_with_a_tuned_encoder(fit):
    strays = pa.table({"text": [f"w{number} w{number + 1} w0" for number in range(60)], "label": ["none"] * 60})
    corpus, labelled = pa.concat_tables([ordered(200, 0), strays]), pa.concat_tables([ordered(80, 1), strays[:12]])
    model = fit(corpus, labelled, test=ordered(100, 2), other="none", precision=0.9, folds=3)
    assert model.metrics_["test"]["accepted"]["precision"] > 0.9
    table = model.predict_table(["w3 w4 w0", "w1 not w2 w3 very w4"], explain=True)
    assert table["prediction"].to_pylist() == ["none", "late"]


def test_a_resumed_run_does_not_tune_again(bert, command, one_worker, tunings, monkeypatch):
    pq.write_table(ordered(20, 1), "labelled.parquet")
    job = ["classify", "labelled.parquet", "--features", bert, "--tune-encoder", "--folds", 2, "--out", "run"]
    with monkeypatch.context() as patch:
        patch.setattr("softcount.verbs.classify.task.judge", lambda *_: int("cut short"))
        with pytest.raises(ValueError, match="cut short"):
            softcount.Classifier(features=bert, tune_encoder=True, folds=2, out="run", scheduler=one_worker).fit(job[1])
    assert "was tuned on 20 rows" in command(*job, "--scheduler", one_worker).out
    assert len(tunings) == 3


def test_a_dry_run_tunes_nothing_and_allows_memory_for_it(bert, command, one_worker, tunings):
    pq.write_table(ordered(20, 1), "labelled.parquet")
    job = ["classify", "labelled.parquet", "--features", bert, "--out", "run", "--dry-run", "--scheduler", one_worker]
    frozen, tuning = (
        re.search(r"estimate: ([\d.]+) GB", command(*job, *more).out) for more in ([], ["--tune-encoder"])
    )
    assert float(tuning[1]) > float(frozen[1]) + 0.5
    assert not tunings


def test_a_student_is_not_judged_on_the_rows_that_tuned_its_teacher(fit, bert, monkeypatch):
    held_out, original = [], student.folds_of

    def recorded(*arguments):
        splits = original(*arguments)
        held_out.extend(len(split.held_out) for split in splits)
        return splits

    monkeypatch.setattr(student, "folds_of", recorded)
    corpus = toy.texts(150)
    model = fit(corpus, corpus[:30], features=(), teacher=bert, folds=2)
    assert sum(held_out) == 120
    assert model.metrics_["teacher"]["tuning"]["rows"] == 30
    assert not any(isinstance(step, TunedEncoder) for step in model.model_.encoder.steps.values())
    fit(corpus, corpus[:30], folds=2).save("teacher")
    held_out.clear()
    fit(corpus, None, features=(), teacher="teacher", tune_encoder=False)
    assert sum(held_out) == 120


def test_a_language_models_labels_can_tune(fit, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    with serving() as server:
        teacher = {"teacher": "llm:small", "endpoint": server.url, "teacher_rows": 30}
        model = fit(toy.texts(100), None, class_names=list(toy.NAMES), folds=2, **teacher)
    assert model.metrics_["tuning"]["rows"] == 30
    assert "accuracy" not in " ".join(model.summary_.notes)


def test_too_few_labels_are_refused(fit, tmp_path):
    corpus, labelled = ordered(100, 0), ordered(10, 1)
    with pytest.raises(InputError, match="at least 8 labelled rows, and has 0"):
        fit(corpus, None, class_names=["early", "late"])
    assert not (tmp_path / "vectors").exists()
    with pytest.raises(InputError, match="that differ, two or more to a class, and has 4"):
        fit(corpus, pa.concat_tables([labelled[:4]] * 3))
    with pytest.raises(InputError, match="that are not in --dev, and has 0"):
        fit(corpus, labelled, dev=labelled)


def test_a_static_embedding_is_refused(fit, saved_bert):
    from sentence_transformers import SentenceTransformer, models
    from transformers import AutoTokenizer

    static = models.StaticEmbedding(AutoTokenizer.from_pretrained(saved_bert), embedding_dim=4)
    SentenceTransformer(modules=[static]).save("static", create_model_card=False)
    with pytest.raises(InputError, match="has no layers to tune"):
        fit(ordered(100, 0), ordered(10, 1), features="embedding:static")


def test_batches_give_each_row_its_due_and_need_little_padding(bert):
    from softcount.features.pretrained.fine_tuning import draw_batches

    targets, lengths = np.eye(3)[[0] * 360 + [1] * 40], np.random.default_rng(0).integers(1, 100, 400)
    batches = draw_batches(targets, lengths, seed=0)
    due = np.where(targets[:, 0], 1, 3) * batches.size / (360 + 3 * 40)
    assert np.abs(np.bincount(batches.ravel()) - due).max() < 1
    assert lengths[batches].max(axis=1).mean() < 1.3 * lengths[batches].mean()


@pytest.mark.parametrize(
    ("options", "has_extra", "message"),
    [
        ("", True, "needs one encoder"),
        ("--features embedding:export embedding:other", True, "needs one encoder"),
        ("--features embedding:export --method supervised", True, "goes with --method auto"),
        ("--features embedding:export --multi-label", True, "has no use for --tune-encoder"),
        ("--features embedding:export --folds 0", True, "needs held-out rows"),
        ("--features embedding:export", True, "has only an ONNX export"),
        ("--teacher embedding:export", False, "Install softcount[sentence-transformers]"),
    ],
)
def test_what_cannot_be_tuned_is_refused(command, one_worker, tmp_path, monkeypatch, options, has_extra, message):
    monkeypatch.setattr(loading, "is_installed", lambda runtime: has_extra or runtime != loading.LIBRARY)
    write_encoder(tmp_path / "export", {"?": np.zeros(2), "not": np.ones(2)})
    pq.write_table(ordered(10, 1), "rows.parquet")
    job = ["classify", "rows.parquet", "--tune-encoder", *options.split(), "--out", "run", "--scheduler", one_worker]
    assert message in command(*job, status=2).err
