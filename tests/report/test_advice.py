from softcount.report.advice import CHECKS, HELD_OUT, NextStep, check_provisos, class_findings, gain_verdict


def scored(rows, recall, interval):
    return {
        "rows": rows,
        "share": rows / 80,
        "precision": 0.9,
        "precision_interval": (0.6, 1),
        "recall": recall,
        "recall_interval": interval,
    }


GOOD = scored(50, 0.9, (0.8, 0.96))


def test_a_class_fails_only_if_the_rows_show_it():
    classes = {"a": GOOD, "b": scored(20, 0.1, (0, 0.3)), "c": scored(4, 0.25, (0, 0.8)), "d": scored(1, 0, (0, 0.98))}
    fails, may_fail, unknown = class_findings(classes, CHECKS)
    assert fails == "It fails on 'b' (recall 10%, from 0% to 30%)."
    assert may_fail.startswith("It may fail on 'c'")
    assert "cannot tell whether it fails on 'd' (too few rows)" in unknown


def test_a_class_with_many_rows_is_not_said_to_have_too_few():
    [doubt] = class_findings({"a": GOOD, "b": scored(81, 0.55, (0.44, 0.66)) | {"share": 0.1}}, CHECKS)
    assert doubt.endswith("whether it fails on 'b' (recall 55%, from 44% to 66%).")


def test_many_skipped_or_foreign_check_rows_qualify_the_headline():
    counts = {"check": 50, "skipped": 2, "not_in_data": 0}
    assert not check_provisos(counts)
    assert "skipped: 30" in check_provisos(counts | {"skipped": 30})[0]
    assert "not in DATA" in check_provisos(counts | {"not_in_data": 50})[0]


def test_a_low_recall_is_not_hidden_by_a_surer_precision():
    both = scored(10, 0.3, (0.06, 0.88)) | {"precision": 0.56, "precision_interval": (0.2, 0.86)}
    assert class_findings({"a": GOOD, "b": both}, CHECKS) == ["It may fail on 'b' (recall 30%, from 6% to 88%)."]


def test_the_next_step_is_a_command_that_suits_the_evidence():
    def step(classes, rows):
        return NextStep("my run", 9).for_classifier((0.8, 0.9), {"rows": 80, "classes": classes}, rows)

    assert "suggest 'my run' --find 'hate speech'" in step({"a": GOOD, "hate speech": scored(9, 0, (0, 0.3))}, CHECKS)
    assert "--find" not in step({"a": GOOD, "common": scored(30, 0.3, (0.1, 0.5))}, CHECKS)
    assert "do not stop, and add `--find b`" in step({"a": GOOD, "b": scored(1, 1, (0, 1))}, CHECKS)
    assert "--random" in step({"a": GOOD}, HELD_OUT)
    assert "stop if 80% is good enough" in step({"a": GOOD}, CHECKS)


def test_a_wide_interval_is_no_evidence_of_a_tie():
    assert "cannot tell" in gain_verdict("the corpus", (-0.02, 0.26))
    assert gain_verdict("the corpus", (-0.02, 0.02)) == "The corpus made little difference"
