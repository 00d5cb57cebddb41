"""What the estimators share: parameters made from a verb's spec, fitting, saving and loading."""

import warnings
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pyarrow as pa

from softcount.api.base.conventions import Conventions
from softcount.api.base.routing import Routing
from softcount.api.inputs.rows import as_array, as_paths, as_source, is_one_text, refuse_file_names, rereadable
from softcount.api.pickles import reduced
from softcount.corpus.columns.column import Columns, Text, text_of
from softcount.corpus.corpus import KEPT, Source, beside, read_rows
from softcount.engine.watcher import Watcher
from softcount.errors import InputError, nearest
from softcount.jobs.options import CarryingJob, LearningJob, ReadingOptions
from softcount.jobs.sources import carried, files
from softcount.jobs.values import make_job, values_of
from softcount.labels.files import read_answers
from softcount.store.model import SavedModel
from softcount.trained.saved import save_model

if TYPE_CHECKING:
    from sklearn.utils import Tags

    from softcount.jobs.workspace import Learned


class Estimator(Conventions, Routing):
    """The estimators' base class. A subclass names its verb's spec, and inherits its options from `parameters.py`.

    After `fit`, `model_` is the model, `metrics_` is what metrics.json would hold and `summary_` is the result in
    words. With `out`, fitting also writes a run folder, as the command line does.
    """

    spec: ClassVar[type[LearningJob]]
    answer_option: ClassVar[str | None] = "label_column"  # names the column which `y` fills; None ignores `y`
    # These are among the parameters of every subclass.
    id_column: str
    keep_columns: Sequence[str]

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        return tags

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced(self)

    def __copy__(self) -> Self:
        """Left to itself, `copy.copy` would keep the stand-ins that `__reduce__` gives to a pickle."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def fit(self, X: Any = None, y: Any = None, **rows: Any) -> Self:
        """Learn from X: a path, a list of texts, a matrix of vectors, an Arrow table, or a pandas or Dask frame.

        `y` gives an answer for each row of X, None or NaN where there is none. `labelled`, `dev` and `test` take rows
        in any of the forms that X does.
        """
        from softcount.jobs.learning import learn_in_memory, learn_into_folder  # Only fitting imports Dask.

        options = {name: value for name, value in self.get_params(deep=False).items() if value is not None}
        given = {
            field.name: options.pop(field.name, None) for field in fields(self.spec) if field.metadata["kind"] == "data"
        }
        if "data" in rows:
            raise TypeError("fit takes no 'data'. Pass those rows as X.")
        if unknown := rows.keys() - given.keys():
            name = min(unknown)
            raise TypeError(f"fit takes no {name!r}.{nearest(name, list(given))}")
        in_memory = {}
        for name, value in (given | rows | {"data": X}).items():  # `data` is the first of them
            value = rereadable(value)
            if paths := as_paths(value):
                options[name] = paths if isinstance(getattr(self.spec, name), tuple) else paths[0]
            elif value is not None and not (isinstance(value, tuple) and not value):
                refuse_file_names(value)
                in_memory[name] = self._source(value)
        if y is not None and self.answer_option:
            in_memory["data"] = self._answered(in_memory.get("data"), y)
        job = self._job(options)
        learned = (learn_into_folder if job.out else learn_in_memory)(job, Watcher(), in_memory)
        self._keep_results(learned)
        self.metrics_, self.summary_, self._settings = learned.metrics, learned.summary, values_of(job, "setting")
        return self

    def predict_table(self, X: Any, explain: bool = False) -> pa.Table:
        """The columns that `softcount predict` writes: `id`, those of `keep_columns` that X has, and the predictions.

        `explain` adds the words that weighed most for each row. This runs here, and starts no cluster.
        """
        self._require_fitted()
        names = (self.keep_columns,) if isinstance(self.keep_columns, str) else tuple(self.keep_columns or ())
        job = CarryingJob(id_column=self.id_column, keep_columns=names)
        kept = {role: replace(column, required=False) for role, column in carried(job).items()}
        rows = self._rows(X, {**kept, **self.model_.inputs})
        present = {role.removeprefix(KEPT): rows[role] for role in kept if not pa.types.is_null(rows[role].type)}
        self._warn_of_change(rows)
        model = self.model_
        if explain:
            from softcount.trained.explanation import Explainer  # Other predictions need not wait for its imports.

            model = Explainer.of(model)
        return beside(present, model.predict(rows.drop_columns(list(kept))))

    def _predictions(self, X: Any) -> pa.Table:
        self._require_fitted()
        self._warn_of_change(rows := self._rows(X, self.model_.inputs))
        return self.model_.predict(rows)

    def _warn_of_change(self, rows: pa.Table) -> None:
        """A subclass whose model has a profile of its corpus compares these rows with it."""

    def evaluate(self, X: Any, y: Any = None) -> dict[str, Any]:
        """What `softcount evaluate` prints. Without `y`, the rows hold their answers."""
        self._require_fitted()
        if y is not None and self.answer_option:
            X = self._answered(None if as_paths(X) else self._source(X), y)
        rows = read_answers(partial(self._rows, X), {**self.model_.inputs, **self.model_.answers}, "X")
        return dict(self.model_.evaluate(rows))

    def save(self, folder: str | PathLike[str], with_encoder: bool = False) -> None:
        """Write the model to a new folder, for `softcount.load` and `softcount predict`.

        `with_encoder` also copies any pretrained encoder that it uses, so that it works offline.
        """
        self._require_fitted()
        save_model(SavedModel(self.spec.verb, self._settings, self.model_), str(folder), with_encoder)

    def _answered(self, rows: Source | None, y: Any) -> pa.Table:
        return answered(rows, getattr(self, str(self.answer_option)), y)

    def _keep_results(self, learned: "Learned") -> None:
        """Keep the model that `fit` has learned. A subclass may keep other results too."""
        self.model_: Any = learned.model

    def _restore(self, saved: SavedModel) -> None:
        self.model_, self._settings = saved.model, saved.settings

    def _job(self, options: dict[str, Any]) -> LearningJob:
        return make_job(self.spec, options)

    def _source(self, rows: Any) -> Source:
        """Turn the caller's rows into a table or Dask frame. A plain sequence is texts, unless a subclass overrides."""
        return as_source(rows, self._text().names[0])

    def _text(self) -> Text:
        names = getattr(self, "text_column", None)
        return text_of("text" if names is None else names)

    def _rows(self, X: Any, columns: Columns) -> pa.Table:
        if is_one_text(X):
            X = [X]
        if not (paths := as_paths(X)):
            return read_rows(self._source(rereadable(X)), columns)
        reading = ReadingOptions(**{option.name: getattr(self, option.name) for option in fields(ReadingOptions)})
        try:
            source = files(paths, reading, warnings.warn)
        except InputError as error:
            if isinstance(X, str):
                raise InputError(f"{error} If this is a text and not a path, pass it in a list: [text].") from None
            raise
        return read_rows(source, columns)


def answered(rows: Source | None, column: str, answers: Any) -> pa.Table:
    if not isinstance(rows, pa.Table):
        raise InputError("y goes with rows in memory. Files and Dask frames hold their answers in a column.")
    answers = rereadable(answers)
    if len(answers) != rows.num_rows:
        raise InputError(f"X has {rows.num_rows} rows, but y has {len(answers)}.")
    others = [name for name in rows.column_names if name != column]
    return rows.select(others).append_column(column, as_array(answers))
