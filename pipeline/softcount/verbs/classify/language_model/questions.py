"""What a job will ask the language model, as far as its labels and its saved answers settle that."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from softcount.arrays import Bools, Ints
from softcount.corpus.columns.column import Columns
from softcount.errors import InputError
from softcount.features.text.repeats import groups_of_repeats
from softcount.jobs.sources import output_folder
from softcount.labels.chosen import Chosen
from softcount.labels.class_names import in_words
from softcount.labels.eligibility import Eligibility, barred_keys
from softcount.labels.groups import as_one_text, identities
from softcount.labels.keys import row_keys
from softcount.labels.labelled import Labels
from softcount.labels.language_model.prompt import Prompt
from softcount.labels.language_model.saved import AnswerFile, SavedAnswers, answer_files, cache_for, file_for
from softcount.labels.picking import CHECK_SHARE
from softcount.store.place import Place
from softcount.verbs.classify.language_model.rounds import eligible
from softcount.verbs.classify.spec import Spec

MOST_EXAMPLES = 8  # Each is paid for in every request.
RECORD_ROWS = 100  # of people's, by which the model is weighed. More would leave less of the budget to teach with


@dataclass(frozen=True)
class Questions:
    prompt: Prompt
    examples: tuple[str, ...]  # the keys of the prompt's
    saved: SavedAnswers
    measured: pa.Table  # the distinct rows of people's on which the model is measured
    budget: int  # what those leave for rows to learn from
    eligibility: Eligibility
    notes: list[str]

    @staticmethod
    def of(job: Spec, labels: Labels, inputs: Columns, corpus_rows: int) -> "Questions":
        if job.precision and not (labels.dev or Chosen.in_table(labels.labelled).is_check.any()):
            raise InputError("A language model's labels cannot vouch for --precision. Give --checked or --dev.")
        cache, run = cache_for(str(job.endpoint), job.language_model), output_folder(job) if job.out else None
        in_run, showable = answer_files(run) if run else [], labels.labelled.filter(_may_be_shown(labels, inputs))
        usual = showable.take(np.sort(np.unique(showable["label"].to_pylist(), return_index=True)[1])[:MOST_EXAMPLES])
        earlier = _earlier_examples(job, labels, inputs, showable, [*in_run, *answer_files(cache)])
        examples = usual if earlier is None else earlier
        prompt, notes = _prompt(job, labels, inputs, examples), []
        saved = SavedAnswers(prompt, cache, run, job.label_column)
        if not examples.equals(usual):
            notes.append(
                f"The prompt keeps its {len(examples)} earlier examples, so that saved answers hold. To ask afresh "
                f"with new ones, remove {saved}."
            )
        if in_run and not saved.answers:
            names = ", ".join(file.name for file in in_run)
            notes.append(f"The answers in {names} are not used: the model or the prompt has changed.")

        answered = np.array(list(saved.answers), np.int64)
        measured = _measured(labels, inputs, examples, answered, job.budget)
        eligibility = eligible(labels, inputs, answered, job.budget, corpus_rows, job.seed)
        keys = tuple(map(str, row_keys(examples, inputs)))
        return Questions(prompt, keys, saved, measured, job.budget - len(measured), eligibility, notes)

    def keys(self, table: pa.Table) -> list[int]:
        return list(map(int, row_keys(table, self.eligibility.inputs)))

    def unanswered(self, table: pa.Table) -> pa.Table:
        return table.filter(np.array([key not in self.saved.answers for key in self.keys(table)], bool))

    def texts(self, table: pa.Table) -> list[str]:
        return _texts(table, self.eligibility.inputs)


def _prompt(job: Spec, labels: Labels, inputs: Columns, examples: pa.Table) -> Prompt:
    texts = zip(labels.classes, labels.class_texts, strict=True)
    classes = {name: text.removeprefix(in_words(name)).removeprefix(": ") for name, text in texts}
    shown = zip(_texts(examples, inputs), examples["label"].to_pylist(), strict=True)
    return Prompt(job.language_model, classes, job.instructions or "", tuple(shown))


def _may_be_shown(labels: Labels, inputs: Columns) -> Bools:
    """Which labelled rows may be examples: none that is a check, dev or test row, or repeats one, or nearly does."""
    tables, size = [table for table in (labels.labelled, labels.dev, labels.test) if table], len(labels.labelled)
    groups = groups_of_repeats(pa.concat_arrays([identities(table, inputs) for table in tables]))
    keys = np.concatenate([row_keys(table, inputs) for table in tables])
    judges = np.append(Chosen.in_table(labels.labelled).is_check, np.ones(len(keys) - size, bool))
    return ~labels.is_seed & ~(np.isin(groups, groups[judges]) | np.isin(keys, keys[judges]))[:size]


def _earlier_examples(
    job: Spec, labels: Labels, inputs: Columns, showable: pa.Table, files: list[Place]
) -> pa.Table | None:
    """Those of a prompt that has answers in one of the `files`, and that this job could still make word for word.

    Otherwise labels that were added since would bring other examples, and every row would be paid for again.
    """
    keys, firsts = np.unique(row_keys(showable, inputs), return_index=True)
    places = dict(zip(map(str, keys), firsts, strict=True))
    for file in files:
        answer = next(iter(AnswerFile(file).answers.values()), None)
        if answer and places.keys() >= set(answer.examples):
            examples = showable.take(np.array([places[key] for key in answer.examples], np.int64))
            if file_for(file.parent, _prompt(job, labels, inputs, examples)).name == file.name:
                return examples
    return None


def _measured(labels: Labels, inputs: Columns, examples: pa.Table, answered: Ints, budget: int) -> pa.Table:
    """Check rows, and if those are few then other labelled rows, of which any that have been answered come first.

    Otherwise they are in the order of their keys, which is as good as random, and the same in every run.
    """
    keys, chosen = row_keys(labels.labelled, inputs), Chosen.in_table(labels.labelled)
    is_check, is_peoples = chosen.is_check, ~labels.is_seed & ~chosen.by_model
    may_be_sent = is_peoples & ~np.isin(keys, barred_keys([examples, labels.dev, labels.test], inputs))
    order = np.lexsort((keys, ~is_check & ~np.isin(keys, answered), ~is_check))
    order = order[may_be_sent[order]]
    order = order[np.sort(np.unique(keys[order], return_index=True)[1])]
    return labels.labelled.take(order[: min(max(is_check[order].sum(), RECORD_ROWS), int(CHECK_SHARE * budget))])


def _texts(table: pa.Table, inputs: Columns) -> list[str]:
    return as_one_text(table, inputs).to_pylist() if len(table) else []
