import numpy as np
import pytest

from softcount.active.forms import OneClass, SeveralLabels, SomeSpans, Span
from softcount.active.work import Answer, Work
from softcount.errors import InputError
from softcount.evaluation.standing import Standing
from softcount.labels.chosen import Chosen, Reason


def said(key, label, source="ann", how_chosen=None):
    return Answer(key, f"text {key}", {}, label, source, how_chosen, skipped=label is None)


def work_of(form, *answers):
    return Work(form, answers).with_used_classes()


def test_cells_weigh_a_sitting_without_bias_whatever_is_picked():
    """Picks take only rows of one kind, and some are skipped. The estimate of how many rows have it is still right."""
    is_rare, estimates = np.arange(40) < 12, []
    for seed in range(150):
        random, work = np.random.default_rng(seed), Work(OneClass())
        for _ in range(12):
            left = np.setdiff1d(np.arange(40), work.keys)
            if work.picks_before_check and is_rare[left[0]]:
                key, cell = left[0], work.cell_of_pick(Reason.UNSURE)
            else:
                key, cell = random.choice(left), work.cell_of_check(len(left), 40)
            work = work.with_answer(said(key, "a", how_chosen=cell))
        standing = Standing.of(Chosen.of(one.how_chosen for one in work.answers), work.keys, np.ones(12, int), 40)
        assert standing.weights.sum() == pytest.approx(40)
        estimates.append(standing.weights @ is_rare[work.keys])
    assert np.mean(estimates) == pytest.approx(12, abs=3 * np.std(estimates) / np.sqrt(150))


def test_a_skipped_check_row_is_made_up_for_and_is_counted_by_classify():
    work = work_of(OneClass(), said(1, "a", how_chosen="unsure #1"), said(2, "a", how_chosen="unsure #1"))
    work = work.with_answer(said(3, None, how_chosen=work.cell_of_check(98, 100)))
    assert work.picks_before_check == 0
    work = work.with_answer(said(4, "a", how_chosen=work.cell_of_check(97, 100)))
    assert (work.answers[-1].how_chosen, work.picks_before_check) == ("check #2.2 1/97.00 of 100", 2)
    chosen = Chosen.of(one.how_chosen for one in work.labelled.values())
    assert chosen.skipped(chosen.is_check) == 1


def test_importing_again_does_not_bring_back_a_deleted_class():
    given = [said(1, "a"), said(2, "b")]
    work = Work(OneClass()).with_imported(given).without_class("a").with_answer(said(1, "b", "bob"))
    assert work.with_imported(given) is work
    assert len(work.with_imported([said(1, "b", "cy")]).answers) == 3


def test_a_row_that_was_skipped_takes_an_imported_label():
    assert work_of(OneClass(), said(1, None)).with_imported([said(1, "a", source=None)]).labelled[1].label == "a"


def test_an_answer_replaces_its_own_source_and_stands_beside_another():
    work = work_of(OneClass(), said(1, "a"), said(2, "a", source=None))
    for answer in (said(1, "b"), said(1, "c", "bob"), said(2, "b")):
        work = work.with_answer(answer)
    found = [(one.key, one.label, one.source, one.former) for one in work.answers]
    assert found == [(1, "b", "ann", None), (2, "b", "ann", "a"), (1, "c", "bob", None)]


@pytest.mark.parametrize(
    ("form", "label", "merged", "deleted"),
    [
        (OneClass(), "a", "b", None),
        (SeveralLabels(), ("a", "b"), ("b",), ("b",)),
        (SomeSpans(), (Span(0, 1, "a"),), (Span(0, 1, "b"),), ()),
    ],
)
def test_merging_and_deleting_keep_every_line_and_what_it_said(form, label, merged, deleted):
    work = work_of(form, said(1, label, how_chosen="check #1.1 1/9 of 9"), said(1, label, "bob")).with_listed(
        {"b": None}
    )
    for changed, wanted in ((work.without_class("a", "b"), merged), (work.without_class("a"), deleted)):
        assert [(one.label, one.former) for one in changed.answers] == [(wanted, form.written(label))] * 2
        assert (changed.names, changed.answers[0].is_check, len(changed.to_redo)) == (("b",), True, wanted is None)
    assert work.with_renamed("a", "z").with_renamed("z", "a").answers[0].label == label


@pytest.mark.parametrize("name", ["", " ", "SPAM", "1.0", "x" * 300])
def test_a_name_that_would_not_be_read_back_as_a_new_class_is_refused(name):
    with pytest.raises(InputError):
        Work(OneClass()).with_class("spam").with_class("1").with_class(name)


@pytest.mark.parametrize("spans", [[(0, 9, "a")], [(2, 3, "a")], [(0, 2, "a"), (1, 4, "a")], [(0, "x", "a")], "a"])
def test_spans_must_mark_something_and_not_overlap(spans):
    assert SomeSpans().checked([(2, 5, "a")], "to 😀b") == (Span(3, 5, "a"),)
    with pytest.raises(InputError):
        SomeSpans().checked(spans, "to 😀b")
