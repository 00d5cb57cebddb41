"""A run of `classify` for someone who must decide: how good the model is, where it fails, and what to do next."""

from typing import Any

from softcount.errors import some_of
from softcount.features.kinds import is_encoder
from softcount.methods.classification.class_mix import MixSource
from softcount.methods.classification.options import STARTS
from softcount.report.advice import (
    CHECKS,
    FEW_ROWS,
    HELD_OUT,
    ONLY_ROWS_ALIKE,
    NextStep,
    check_notes,
    check_provisos,
    class_findings,
    evidence_of,
    gain_verdict,
)
from softcount.report.summary import Summary, gain_in_points
from softcount.verbs.classify.candidates import explained
from softcount.verbs.classify.language_model.summary import beside_language_model
from softcount.verbs.classify.spec import Spec
from softcount.verbs.classify.teacher import beside_teacher

MIX_NOTES = {
    MixSource.CHECK_ROWS: "By the check rows, the corpus's class mix is taken to be",
    MixSource.RANDOM_SAMPLE: "The corpus could have the class mix of your own labels, so it is taken to be",
    MixSource.ESTIMATED: "The corpus's class mix is estimated as",
    MixSource.TOO_LITTLE_DATA: "There is too little to estimate the corpus's class mix from, so it is taken to be",
    MixSource.ANOTHER_DOMAIN: "The labelled rows are unlike the corpus, so its class mix is taken to be theirs",
}
SHOWN_SHARES = 6


def summarise(job: Spec, metrics: dict[str, Any]) -> Summary:
    rows, classes, rounds = metrics["rows"], metrics["classes"], len(metrics["rounds"])
    given = f"{rows['labelled']:,} labelled rows" + (" and seed words" if rows["seed_words"] else "")
    given += f", {rows['model_labelled']:,} model-labelled rows" if "model_labelled" in rows else ""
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
    notes += [*_tuning(metrics), *check_notes(metrics["how_chosen"]), *_repeats(metrics), *_caveats(metrics)]
    summary = Summary(_answer(job, metrics), notes, details=_class_mix(metrics))
    if job.teacher_is_language_model:
        summary = beside_language_model(summary, metrics, job.out)
    elif job.teacher:
        return beside_teacher(summary, metrics)
    return explained(summary, metrics) if "chosen" in metrics else summary


def _tuning(metrics: dict[str, Any]) -> list[str]:
    if not (tuning := metrics.get("tuning") or metrics.get("teacher", {}).get("tuning")):
        return []
    note = f"The encoder was tuned on {tuning['rows']:,} rows, and has {tuning['weight']:.0%} of the weight."
    if "gain" in tuning:
        note += f" On held-out rows, it changed agreement with the labels by {100 * tuning['gain']:+z.1f} points."
    return [note]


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
            "A copy shares its original's fold in cross-validation."
        )
    return notes


def _caveats(metrics: dict[str, Any]) -> list[str]:
    """Notes on what the held-out rows cannot show."""
    scores, notes = metrics.get("cross_validation"), []
    if scores and metrics.keys() & {"test", "dev"}:
        if "check_rows" not in scores:
            return []
        return [" ".join([f"It has {_result(scores, CHECKS)}.", *check_provisos(metrics["how_chosen"])])]
    if scores and scores["untested_share"]:
        notes.append(
            f"Classes with no labelled row to spare are about {scores['untested_share']:.1%} of the corpus. They "
            "cannot be tested, so they count as wrong. Label more rows: such a sample has likely missed other classes."
        )
    if scores and metrics["class_mix_source"] == MixSource.ANOTHER_DOMAIN:
        notes.append("Cross-validation scores rows that are unlike the corpus, where accuracy may be far lower.")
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
    """A line each for how good the model is, what the corpus gained, and what to do next."""
    step = NextStep(job.out, metrics["rows"]["labelled"])
    if not (evidence := evidence_of(metrics)):
        answer = "The model is trained, but nothing says how good it is."
        if not metrics["rows"]["labelled"] and "class_names" in metrics["rows"]:
            answer = "The model is trained on the class names, with no labelled row, so its accuracy is unknown."
        return f"{answer}\n{step.unjudged() if job.folds > 1 else 'Next: give --test, or leave out --folds.'}"
    scores, rows = evidence
    quality = [f"{_result(scores, rows)}{', with each class paired to a true one' if job.classes else ''}."]
    if rows == HELD_OUT:
        quality.append(ONLY_ROWS_ALIKE)
    if rows == CHECKS:
        quality += check_provisos(metrics["how_chosen"])
    lines = [" ".join([*quality, *class_findings(scores["classes"], rows)]), _gain(job, metrics, scores)]
    if not job.classes:
        lines.append(step.for_classifier(scores["accuracy_interval"], scores, rows))
    return "\n".join(filter(None, lines))


def _result(scores: dict[str, Any], rows: str) -> str:
    where = "in cross-validation over {rows:,} labelled rows" if rows == HELD_OUT else f"on {{rows:,}} {rows}"
    low, high = scores["accuracy_interval"]
    # A class with a row or two mostly scores 0 or 1, and the mean of such scores means little.
    has_f1 = rows != CHECKS or all(one["rows"] >= FEW_ROWS for one in scores["classes"].values())
    macro_f1 = f"; macro-F1 {scores['macro_f1']:.1%}" if has_f1 else ""
    return (
        f"{scores['accuracy']:.1%} accuracy {where.format(**scores)} (95% interval {low:.1%} to {high:.1%}{macro_f1})"
    )


def _gain(job: Spec, metrics: dict[str, Any], scores: dict[str, Any]) -> str:
    if "baseline_accuracy" not in scores:
        return ""
    given = "the class names" if "class_names" in metrics["rows"] and not metrics["rows"]["labelled"] else "the labels"
    if _labels_alone(metrics) and "tuning" not in metrics:
        return f"That is from {given} alone."
    sources, alone = "the unlabelled data", f"{given} alone"
    if _adds_words(job):  # The baseline has no words, so the gain may be theirs.
        sources, alone = "the words and the unlabelled data together", f"{given} and the encoder alone"
    if "tuning" in metrics:
        sources = "tuning" if _labels_alone(metrics) else "tuning, the words and the unlabelled data together"
        alone = f"{given} and the frozen encoder alone"
    figures = f"{alone} give {scores['baseline_accuracy']:.1%} ({gain_in_points(scores)})"
    if scores["gain_interval"][1] >= 0:
        return f"{gain_verdict(sources, scores['gain_interval'])}: {figures}."
    if scores["macro_f1"] > scores["baseline_macro_f1"]:
        return (
            f"{job.method} gave up accuracy to do better on rare classes: {figures}, but a macro-F1 of only "
            f"{scores['baseline_macro_f1']:.1%}. Give --method supervised only if those classes do not matter."
        )
    return f"{job.method} did worse than {given} alone, in macro-F1 too: {figures}. --method supervised is safer here."
