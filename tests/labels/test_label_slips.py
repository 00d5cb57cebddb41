"""Labels that are probably no class stop the run; real classes that resemble them do not."""

import pytest

import softcount
from softcount import InputError
from softcount.labels.slips import refuse_placeholders, refuse_slips


@pytest.mark.parametrize(
    ("slip", "label"),
    [
        ("Sport", "Sports"),
        ("sprot", "Sport"),
        ("Busines", "Business"),
        ("Busuness", "Business"),
        ("card lost", "card_lost"),
        ("card_arival", "card_arrival"),
        ("sante", "santé"),
        ("World.", "World"),
        ("ｓｐｏｒｔ", "sport"),
    ],
)
def test_a_rare_misspelling_is_refused_and_a_common_one_is_not(slip, label):
    with pytest.raises(InputError, match="--rename-labels"):
        refuse_slips({slip: 1, label: 9, "other": 10}, [slip, label, "other"])
    refuse_slips({slip: 8, label: 9}, [slip, label])


@pytest.mark.parametrize(
    "pair",
    [
        "C1 C2",
        "card_cost card_lost",
        "scam spam",
        "C++ C",
        "A- A",
        "-1 1",
        "1.5 15",
        "atypical typical",
        "level10 level1",
    ],
)
def test_rare_classes_with_similar_names_pass(pair):
    rare, common = pair.split()
    refuse_slips({rare: 1, common: 20}, [rare, common])


def test_among_many_classes_short_names_are_alike_by_chance():
    counts = {"time": 1, "timer": 9} | {f"class {number}": 5 for number in range(100)}
    refuse_slips(counts, list(counts))


@pytest.mark.parametrize(
    "cell",
    [
        "sport#food",
        "Food; sport",
        "sport, food",
        "sport|tech",
        "food、sport",
        '[[0,5,"food"]]',
        "['a', 'b']",
        '{"choices": ["sport", "food"]}',
    ],
)
def test_several_labels_in_a_cell_are_refused(cell):
    with pytest.raises(InputError, match="several labels"):
        refuse_slips({"sport": 5, "food": 5, cell: 5}, [cell])


@pytest.mark.parametrize("cell", ["1/2", "1 2", "[1 2]", "1 and 2"])
def test_labels_with_a_separator_that_names_have_too_are_refused_only_if_rare(cell):
    refuse_slips({"1": 9, "2": 9, cell: 9}, [cell])
    with pytest.raises(InputError, match="several labels"):
        refuse_slips({"1": 9, "2": 9, cell: 1}, [cell])


@pytest.mark.parametrize("cell", ["Sci/Tech", "food, drink and tobacco", "food#price", "C#", "R&D", "sport/tennis"])
def test_a_class_may_have_a_separator_in_its_name(cell):
    refuse_slips({"sport": 5, "food": 5, "C": 5, cell: 5}, [cell])


@pytest.mark.parametrize(
    ("counts", "unlabelled"),
    [({"-1": 90, "1": 10}, 0), ({"NA": 9, "EU": 9, "AS": 9}, 0), ({"-1": 9, "0": 2, "1": 2}, 5)],
)
def test_a_class_may_be_named_like_a_placeholder(counts, unlabelled):
    refuse_placeholders(counts, list(counts), unlabelled)


@pytest.mark.parametrize(
    ("labels", "option", "value", "classes"),
    [
        ([0, 1, *[-1] * 6], "missing_labels", "-1", ["0", "1"]),
        (["a", "b", *["No_label"] * 6], "keep_labels", "No_label", ["No_label", "a", "b"]),
        (["sport", *["sports", "food"] * 3, None], "rename_labels", {"sport": "sports"}, ["food", "sports"]),
        (["a", "b", "a;b", *[None] * 5], "keep_labels", "*", ["a", "a;b", "b"]),
    ],
)
def test_the_option_that_a_refusal_names_settles_it(labels, option, value, classes, one_worker):
    texts, options = ["goal", "soup"] * 4, {"method": "supervised", "folds": 0, "scheduler": one_worker}
    with pytest.raises(InputError, match=option.replace("_", "-")):
        softcount.Classifier(**options).fit(texts, labels)
    model = softcount.Classifier(**options, **{option: value}).fit(texts, labels)
    assert list(model.metrics_["classes"]) == classes
    assert model.evaluate(texts, labels)["rows"] == model.metrics_["rows"]["labelled"]


def test_rows_to_score_on_are_refused_if_most_have_no_label(command, one_worker, tmp_path):
    (tmp_path / "labels.csv").write_text("text,label\ngoal,a\nsoup,b\n")
    (tmp_path / "test.csv").write_text("text,label\ngoal,a\nsoup,b\n" + "goal,-1\n" * 5)
    job = "classify", tmp_path / "labels.csv", "--method", "supervised", "--out", tmp_path / "run"
    assert (
        "--missing-labels -1" in command(*job, "--test", tmp_path / "test.csv", "--scheduler", one_worker, status=2).err
    )
    command(*job, "--scheduler", one_worker)
    assert "--missing-labels -1" in command("evaluate", tmp_path / "run", tmp_path / "test.csv", status=2).err
    assert '"rows": 2' in command("evaluate", tmp_path / "run", tmp_path / "test.csv", "--missing-labels", "-1").out


def test_python_takes_lists_of_one_label(one_worker):
    model = softcount.Classifier(method="supervised", scheduler=one_worker).fit(["goal", "soup", "x"], [[1], [2], []])
    assert model.predict(["soup"]).tolist() == [2]
