"""What a job will ask the language model, as far as its labels and its saved answers settle that."""

import os
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints
from softcount.corpus.columns.column import Columns
from softcount.errors import InputError
from softcount.jobs.sources import output_folder
from softcount.labels.chosen import Chosen
from softcount.labels.class_names import in_words
from softcount.labels.groups import as_one_text
from softcount.labels.keys import row_keys
from softcount.labels.labelled import Labels
from softcount.labels.language_model.prompt import Prompt
from softcount.labels.language_model.saved import SavedAnswers, file_for, other_files
from softcount.labels.picking import CHECK_SHARE
from softcount.store.place import Place
from softcount.store.vector_cache import USUAL_FOLDER, VARIABLE
from softcount.verbs.classify.language_model.rounds import Sieve
from softcount.verbs.classify.spec import Spec

MOST_EXAMPLES = 8  # Each is paid for in every request.


@dataclass(frozen=True)
class Questions:
    prompt: Prompt
    saved: SavedAnswers
    checks: pa.Table  # the distinct check rows on which the model is measured
    budget: int  # what those leave for rows to learn from
    sieve: Sieve
    notes: list[str]

    @staticmethod
    def of(job: Spec, labels: Labels, inputs: Columns, corpus_rows: int) -> "Questions":
        is_check = Chosen.in_table(labels.labelled).is_check
        if job.precision and not (labels.dev or is_check.any()):
            raise InputError("A language model's labels cannot vouch for --precision. Give --checked or --dev.")
        folder = output_folder(job) if job.out else Place.at(os.environ.get(VARIABLE) or USUAL_FOLDER) / "answers"
        prompt, notes = _prompt(job, labels, inputs, folder)
        saved = SavedAnswers(folder, prompt)
        if job.out and not saved.answers and (others := other_files(folder, prompt)):
            notes.append(f"The answers in {', '.join(others)} are not used: the model or the prompt has changed.")

        # Check rows are taken in the order of their keys, which is as good as random, and the same in every run.
        checks = labels.labelled.filter(is_check)
        checks = checks.take(np.unique(row_keys(checks, inputs), return_index=True)[1][: int(CHECK_SHARE * job.budget)])
        answered = np.array(list(saved.answers), np.int64)
        sieve = Sieve.of(labels, inputs, answered, job.budget, corpus_rows, job.seed)
        return Questions(prompt, saved, checks, job.budget - len(checks), sieve, notes)

    def unanswered(self, table: pa.Table) -> Ints:
        return np.flatnonzero([key not in self.saved.answers for key in row_keys(table, self.sieve.inputs).tolist()])

    def texts(self, table: pa.Table) -> list[str]:
        return _texts(table, self.sieve.inputs)


def _prompt(job: Spec, labels: Labels, inputs: Columns, folder: Place) -> tuple[Prompt, list[str]]:
    """Labels that were added since an earlier run would bring more examples, and make all its answers stale."""
    texts = zip(labels.classes, labels.class_texts, strict=True)
    classes = {name: text.removeprefix(in_words(name)).removeprefix(": ") for name, text in texts}
    prompt = Prompt(job.language_model, classes, job.instructions or "", _examples(labels, inputs))
    for count in range(len(prompt.examples), -1, -1):
        earlier = replace(prompt, examples=prompt.examples[:count])
        if (file := file_for(folder, earlier)).exists():
            note = f"The prompt keeps its {count} examples, so that saved answers hold. For more, remove {file.name}."
            return earlier, [] if earlier == prompt else [note]
    return prompt, []


def _examples(labels: Labels, inputs: Columns) -> tuple[tuple[str, str], ...]:
    """The first labelled row of each class, unless it is to judge the model."""
    table, is_check = labels.labelled, Chosen.in_table(labels.labelled).is_check
    judges = [row_keys(one, inputs) for one in (table.filter(is_check), labels.dev, labels.test) if one is not None]
    table = table.filter(~labels.is_seed & ~np.isin(row_keys(table, inputs), np.concatenate(judges)))
    table = table.take(np.sort(np.unique(table["label"].to_pylist(), return_index=True)[1])[:MOST_EXAMPLES])
    return tuple(zip(_texts(table, inputs), table["label"].to_pylist(), strict=True))


def _texts(table: pa.Table, inputs: Columns) -> list[str]:
    return as_one_text(table, inputs).to_pylist() if len(table) else []
