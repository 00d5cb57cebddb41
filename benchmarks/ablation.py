"""What each part of `auto` earns: the change in accuracy and macro-F1 when it alone is switched off.

    python benchmarks/ablation.py SETS [--encoder MODEL | --screening] [--draws 0 1] [--parts NAME ...]

SETS is a folder of Parquet files with `text` and either `label` or a list of `labels`, in random order. Use training
rows only. The last quarter of a file is scored, and the rest is the corpus, from which the labels are drawn as in the
wide suite. Each set is encoded once, and every variant is fitted on the same draws, in this process.

--screening runs whole jobs, on corpora that have what `auto` screens for: classes that nobody labelled, and repeats.
"""

import argparse
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn.metrics import accuracy_score, f1_score
from sklearn.preprocessing import MultiLabelBinarizer
from timing import print_table

import softcount
from softcount.corpus.columns.column import ROW
from softcount.engine.shards import Shards
from softcount.features.encoder import Encoder
from softcount.features.pretrained.embedding import Embedding
from softcount.features.text.terms import learn_terms
from softcount.features.text.word_pairs import WordsAndPairs
from softcount.jobs.options import TermOptions
from softcount.methods.classification import mix_estimate
from softcount.methods.classification.auto import label_sets, links, method, trial
from softcount.methods.classification.auto.candidates import Candidates
from softcount.methods.classification.auto.stacking import stack, usual_weights
from softcount.methods.classification.baseline import WITH_PAIRS, WORDS, baseline, baseline_of_terms, name_words
from softcount.methods.classification.class_mix import labelled_mix
from softcount.methods.classification.cross_validation import HeldOut
from softcount.methods.classification.problem import Problem
from softcount.methods.rounds import Loop
from softcount.models.multi_label.scorer import RivalCalibration
from softcount.models.rows import Examples, Rows, View
from softcount.verbs.classify import encoding, training
from softcount.verbs.shared.tokenising import analyser, term_settings

MOST_WORDS, MOST_PAIRS = 8000, 6000  # Smaller vocabularies than a job's keep each fit to about a second.
EMBEDDING, LOOP = "embedding:model", Loop(10, 1e-4)


@dataclass(frozen=True)
class Off:
    """How a part is switched off."""

    candidate: str = ""
    patched: tuple[Any, str, Any] | None = None  # an object, its attribute and the value to give it
    labelled_mix: bool = False


def without_rival(held_out: HeldOut, link: links.Sigmoid) -> RivalCalibration:
    centre = held_out.scores.mean()
    (own,), (bias,) = stack(held_out.scores[None] - centre, held_out.targets, np.ones(1), link)
    return RivalCalibration(own=own, bias=bias - own * centre)


STACKING = {
    "stacking": Off(patched=(trial, "stacking_weights", lambda scores, targets, priors, link: usual_weights(priors)))
}
OF_WORDS = {
    **{name: Off(name) for name in ("ridge on wording", "naive bayes", "discriminant on lsa", "reweighted ridge")},
    "the estimate of the class mix": Off(labelled_mix=True),
    "the estimate's self-training": Off(patched=(mix_estimate, "ROUNDS", 0)),
    **STACKING,
    "the favour to rare classes": Off(patched=(links, "RARE_FAVOUR", 0)),
}
OF_ENCODER = {name: Off(name) for name in ("class names on embedding", "discriminant on embedding", "ridge on terms")}
OF_LABEL_SETS = {
    **{name: Off(name) for name in ("names", "reweighted ridge")},
    "the best rival's score": Off(patched=(label_sets, "_calibration", without_rival)),
    **STACKING,
}
SCREENS = {
    "the search for rows of no class": (training, "find_outsiders", lambda *arguments: None),
    "setting repeats aside": (encoding, "with_repeats_set_aside", lambda data, seed: data),
}


@dataclass(frozen=True)
class Task:
    encoder: Encoder
    problem: Problem
    classes: list[str]
    test: Rows
    truth: list[Any]


def encoded(texts: pa.ChunkedArray, size: int, model: str | None) -> tuple[Encoder, Rows]:
    """All the rows, with a vocabulary that is learned from the first `size` of them."""
    table = pa.table({ROW: np.arange(len(texts)), "text": texts.cast(pa.large_string())})
    corpus, options = table.slice(0, size), TermOptions(max_vocabulary=MOST_WORDS)
    words, _ = learn_terms(Shards.here(corpus), "text", analyser(options), term_settings(options))
    pairs = WordsAndPairs(words, np.zeros(0, np.int64))
    steps = {WORDS: words, WITH_PAIRS: pairs.with_commonest(pairs.pairs_in(corpus), MOST_PAIRS)}
    encoder = Encoder(steps | ({EMBEDDING: Embedding.of(model)} if model else {}))
    return encoder, encoder.encode(table)


def tasks(file: Path, draws: list[int], model: str | None) -> Iterator[tuple[str, Task]]:
    table = pq.read_table(file)
    size, several = len(table) * 3 // 4, "labels" in table.column_names
    labels = table["labels" if several else "label"].to_pylist()
    encoder, rows = encoded(table["text"], size, model)
    corpus, test = rows.take((rows.numbers < size) & rows.filled), rows.take(rows.numbers >= size)
    for draw in draws:
        order = np.random.default_rng([draw, *file.stem.encode()]).permutation(size)
        if several:
            drawn = {"several labels": order[:300]}
        else:
            names, ids = np.unique(np.array(labels)[order], return_inverse=True)
            even = [order[ids == at][: 5 if len(names) >= 20 else 10] for at in range(len(names))]
            drawn = {"even": np.concatenate(even), "random": order[: max(200, 5 * len(names))]}
        for kind, places in drawn.items():
            binariser = MultiLabelBinarizer()
            present = binariser.fit_transform([labels[at] if several else [labels[at]] for at in places])
            labelled = Examples(rows.take(places), links.with_rest(present) if several else present.astype(float))
            problem = Problem.of(labelled, Shards.here(corpus))
            yield kind, Task(encoder, problem, list(binariser.classes_), test, labels[size:])


def without(candidates: Candidates, name: str) -> Candidates:
    kinds = candidates.supervised, candidates.self_trained
    return Candidates(*(tuple(one for one in kind if one.name != name) for kind in kinds))


def one_class_scores(task: Task, parts: dict[str, Off]) -> Iterator[tuple[float, float]]:
    view = View((EMBEDDING if EMBEDDING in task.encoder.steps else WITH_PAIRS,))
    alone = baseline(view, task.encoder, task.problem.labelled, task.classes)
    auto = method.Auto(task.encoder, {name: name_words(name) for name in task.classes}, alone)
    of_terms, lsa = baseline_of_terms(alone, task.encoder, task.problem, task.classes), auto.lsa(task.problem)
    for off in parts.values():
        with ExitStack() as patches:
            if off.patched:
                patches.enter_context(patch.object(*off.patched))
            mix = mix_estimate.estimate_mix(task.problem, alone, of_terms)
            shares = labelled_mix(task.problem.labelled) if off.labelled_mix else mix.shares
            problem = replace(task.problem, mix=shares, mix_source=mix.source)
            candidates = without(auto.candidates(problem, lsa), off.candidate)
            patches.enter_context(patch.object(method.Auto, "lsa", return_value=lsa))
            patches.enter_context(patch.object(method.Auto, "candidates", return_value=candidates))
            predicted = np.array(task.classes)[auto(problem, LOOP).model.scores(task.test).argmax(axis=1)]
        macro_f1 = f1_score(task.truth, predicted, labels=np.unique(task.truth), average="macro")
        yield accuracy_score(task.truth, predicted), macro_f1


def label_set_scores(task: Task, parts: dict[str, Off]) -> Iterator[tuple[float, float]]:
    problem, binariser = task.problem, MultiLabelBinarizer().fit([task.classes, *task.truth])
    candidates = label_sets.label_set_candidates(View((WITH_PAIRS,)), task.encoder, problem, task.classes)
    splits, truth = label_sets.label_set_folds(problem.labelled, 4, 0), binariser.transform(task.truth)
    for off in parts.values():
        with patch.object(*off.patched) if off.patched else ExitStack():
            fitted = label_sets.fit_label_sets(without(candidates, off.candidate), problem, splits, LOOP)
        given = fitted.model.probabilities(task.test) >= fitted.thresholds
        predicted = binariser.transform([np.array(task.classes)[row] for row in given])
        macro_f1 = f1_score(truth, predicted, labels=np.flatnonzero(truth.any(axis=0)), average="macro")
        yield f1_score(truth, predicted, average="micro"), macro_f1


def screening_changes(file: Path, draw: int) -> Iterator[tuple[str, np.ndarray]]:
    """For the first screen, a quarter of the classes have no label and are not scored. For the second, three of the
    corpus's rows are repeated until they are a third of it."""
    table = pq.read_table(file).to_pandas()
    corpus, test = table[: len(table) * 3 // 4], table[len(table) * 3 // 4 :]
    classes = np.random.default_rng(draw).permutation(sorted(set(table.label)))
    repeated = corpus.sample(3, random_state=draw).text.tolist() * (len(corpus) // 6)
    cases = (classes[len(classes) // 4 :], []), (classes, repeated)
    for (name, patched), (known, more) in zip(SCREENS.items(), cases, strict=True):
        shuffled = corpus[corpus.label.isin(known)].sample(frac=1, random_state=draw)
        labelled = shuffled.groupby("label").head(5 if len(classes) >= 20 else 10)
        scores = []
        for off in (ExitStack(), patch.object(*patched)):
            with off:
                model = softcount.Classifier().fit([*corpus.text, *more], labelled=labelled)
            scored = test[test.label.isin(known)]
            predicted = model.predict(scored.text)
            scores.append([accuracy_score(scored.label, predicted), f1_score(scored.label, predicted, average="macro")])
        yield name, 100 * np.subtract(scores[1], scores[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--encoder")
    parser.add_argument("--screening", action="store_true")
    parser.add_argument("--draws", type=int, nargs="+", default=[0, 1])
    parser.add_argument("--parts", nargs="+")
    options = parser.parse_args()

    changes = defaultdict(list)
    for file in sorted(options.sets.glob("*.parquet")):
        if options.screening:
            warnings.filterwarnings("ignore", "These rows differ")
            for name, change in (pair for draw in options.draws for pair in screening_changes(file, draw)):
                changes["one class", name].append(change)
                print(file.stem, name, change.round(1), file=sys.stderr)
            continue
        for kind, task in tasks(file, options.draws, options.encoder):
            several = kind == "several labels"
            parts = OF_LABEL_SETS if several else OF_ENCODER if options.encoder else OF_WORDS
            parts = {name: off for name, off in parts.items() if not options.parts or name in options.parts}
            scored = (label_set_scores if several else one_class_scores)(task, {"whole": Off(), **parts})
            whole, *others = 100 * np.array(list(scored))
            for name, scores in zip(parts, others, strict=True):
                changes["several labels" if several else "one class", name].append(scores - whole)
            print(file.stem, kind, whole.round(1), (np.array(others) - whole)[:, 0].round(1), file=sys.stderr)

    rows = []
    for (kind, name), found in changes.items():
        accuracy, macro_f1 = np.transpose(found)
        mean = f"{accuracy.mean():+.1f} ± {accuracy.std() / np.sqrt(len(found)):.1f}"
        rows.append([kind, name, len(found), mean, f"{macro_f1.mean():+.1f}", f"{accuracy.min():+.1f}"])
    print_table(["Rows have", "Without", "Runs", "Accuracy or micro-F1", "Macro-F1", "In the worst run"], rows)


if __name__ == "__main__":
    main()
