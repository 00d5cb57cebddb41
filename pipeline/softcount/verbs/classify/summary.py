"""What the unlabelled rows gained, in words."""

from typing import Any

from softcount.errors import some_of
from softcount.evaluation.verdict import WANTED_REACH
from softcount.features.kinds import is_encoder
from softcount.methods.classification.class_mix import MixSource
from softcount.methods.classification.options import STARTS
from softcount.report.summary import Summary, gain_in_points
from softcount.verbs.classify.candidates import explained
from softcount.verbs.classify.spec import Spec
from softcount.verbs.classify.teacher import beside_teacher

EVIDENCE = {  # the strongest first
    "test": "on {rows:,} test rows",
    "dev": "on {rows:,} dev rows",
    "cross_validation": "in cross-validation over {rows:,} labelled rows",
}
MIX_NOTES = {
    MixSource.RANDOM_SAMPLE: "The labelled rows look like a random sample, so the corpus's class mix is about theirs",
    MixSource.ESTIMATED: "The corpus's class mix is estimated as",
    MixSource.TOO_LITTLE_DATA: "There is too little to estimate the corpus's class mix from, so it is taken to be",
    MixSource.ANOTHER_DOMAIN: "The labelled rows are unlike the corpus, so its class mix is taken to be theirs",
}
SHOWN_SHARES = 6


def summarise(job: Spec, metrics: dict[str, Any]) -> Summary:
    rows, classes, rounds = metrics["rows"], metrics["classes"], len(metrics["rounds"])
    given = f"{rows['labelled']:,} labelled rows" + (" and seed words" if rows["seed_words"] else "")
    given += ", the class names" if "class_names" in rows else ""
    notes = [
        f"{job.method}: {len(classes)} classes, from {given} and {rows['unlabelled']:,} unlabelled rows; "
        f"{rounds} {'round' if rounds == 1 else 'rounds'} ({metrics['stop_reason']})."
    ]
    if job.method_entry.needs_mix and not {"chosen", "teacher"} & metrics.keys():
        notes.append("auto kept to the labels alone: there are too few unlabelled rows, or a class has no weight.")
    elif job.method != "supervised" and not rows["unlabelled"]:
        notes.append(f"{job.method} has no unlabelled rows to learn from. Add some, or give --method supervised.")
    if rows["empty"]:
        notes.append(f"{rows['empty']:,} rows are empty or hold nothing known, and have no prediction.")
    if metrics["rounds"] and (unreached := metrics["rounds"][-1].get("unreached")):
        notes.append(f"No label reaches {unreached:,} rows, which have no prediction. Label some, or raise --k.")
    if job.folds and not job.teacher and not {"dev", "cross_validation"} & metrics.keys():
        notes.append("No labelled row could be held out, so confidence ranks the rows but is only a rough probability.")
    if "cross_validation" in metrics and job.start not in STARTS:
        notes.append("Cross-validation, and so confidence, is too hopeful if the earlier run saw the same labels.")
    if "label_noise" in metrics:
        notes.append(
            f"About {metrics['label_noise']:.0%} of the labels look wrong at random. Confidence allows for that. "
            "Cross-validation does not, and so understates accuracy. To measure it, give good labels as --dev."
        )
    summary = Summary(_answer(job, metrics), [*notes, *_repeats(metrics), *_caveats(metrics), *_class_mix(metrics)])
    if job.teacher:
        return beside_teacher(summary, metrics)
    return explained(summary, metrics) if "chosen" in metrics else summary


def _repeats(metrics: dict[str, Any]) -> list[str]:
    notes, rows = [], metrics["rows"]
    if repeats := metrics["repeats"]["unlabelled"]:
        notes.append(
            f"{repeats:,} of the unlabelled rows ({repeats / rows['unlabelled']:.1%}) repeat another row's words, or "
            "nearly do. They are predicted, but left out of learning and of the class mix."
        )
    if repeats := metrics["repeats"]["labelled"]:
        notes.append(
            f"{repeats:,} of the labelled rows {'is a copy' if repeats == 1 else 'are copies'} of another, or nearly. "
            "A copy shares its original's fold in cross-validation, and is not scored again."
        )
    return notes


def _caveats(metrics: dict[str, Any]) -> list[str]:
    """Notes on what the held-out rows cannot show. There are none if the job has test rows."""
    scores = metrics.get("dev") or metrics.get("cross_validation")
    if "test" in metrics or not scores:
        return []
    notes, (low, high) = [], scores["gain_interval"]
    if scores["untested_share"]:
        notes.append(
            f"Classes with no labelled row to spare are about {scores['untested_share']:.1%} of the corpus. They "
            "cannot be tested, so they count as wrong. Label more rows: such a sample has likely missed other classes."
        )
    if "cross_validation" in metrics and metrics["class_mix_source"] == MixSource.ANOTHER_DOMAIN:
        notes.append("Cross-validation scores rows that are unlike the corpus, where accuracy may be far lower.")
    if low <= 0 <= high and high - low > 2 * WANTED_REACH and not _labels_alone(metrics):
        notes.append(
            f"These labels cannot tell whether there is a gain. A random sample of about {scores['rows_to_tell']:,} "
            f"rows of the corpus, labelled and given as --test, would measure it to within "
            f"{100 * WANTED_REACH:.0f} points."
        )
    return notes


def _class_mix(metrics: dict[str, Any]) -> list[str]:
    if metrics["class_mix_source"] not in MIX_NOTES or _labels_alone(metrics):
        return []
    ranked = sorted(metrics["class_mix"].items(), key=lambda item: -item[1])
    shares = some_of([f"{name} {share:.0%}" for name, share in ranked], SHOWN_SHARES)
    return [f"{MIX_NOTES[metrics['class_mix_source']]}: {shares}. If you know better, give --class-mix."]


def _labels_alone(metrics: dict[str, Any]) -> bool:
    """`auto` may use the corpus without a round, if only for its class mix."""
    return not (metrics["rows"]["unlabelled"] and metrics.get("used_corpus", metrics["rounds"]))


def _adds_words(job: Spec) -> bool:
    """Whether `auto` uses the words beside an encoder, though the job does not name them."""
    return job.method_entry.adds_features and any(map(is_encoder, job.features)) and "words" not in job.features


def _answer(job: Spec, metrics: dict[str, Any]) -> str:
    if not (found := [name for name in EVIDENCE if name in metrics]):
        if not metrics["rows"]["labelled"] and "class_names" in metrics["rows"]:
            return (
                "The model is trained on the class names, with no labelled row, so its accuracy is unknown. "
                "`softcount suggest` picks the rows to check first."
            )
        return "The model is trained, but nothing says how good it is. Give --test, or label more rows of each class."
    scores = metrics[found[0]]
    result = f"{scores['accuracy']:.1%} accuracy {EVIDENCE[found[0]].format(**scores)}"
    result += " (95% interval {:.1%} to {:.1%}; macro-F1 {:.1%})".format(
        *scores["accuracy_interval"], scores["macro_f1"]
    )
    if "baseline_accuracy" not in scores:
        return f"{result}, " + ("with each class paired to a true one." if job.classes else "with no labelled rows.")
    given = "the class names" if "class_names" in metrics["rows"] and not metrics["rows"]["labelled"] else "the labels"
    if _labels_alone(metrics):
        return f"From {given} alone: {result}."
    low, high = scores["gain_interval"]
    sources, alone = "The unlabelled data", f"{given} alone"
    if _adds_words(job):  # The baseline has no words, so the gain may be theirs.
        sources, alone = "The words and the unlabelled data together", f"{given} and the encoder alone"
    figures = f"{result}, against {scores['baseline_accuracy']:.1%} from {alone} ({gain_in_points(scores)})."
    if high < 0:
        return f"{job.method} did worse than {given} alone: {figures} --method supervised is safer here."
    return f"{sources} {'helped' if low > 0 else 'made no clear difference'}: {figures}"
