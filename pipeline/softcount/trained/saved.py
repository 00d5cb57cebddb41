"""Opening what a RUN argument names, and saving a model to a folder of its own."""

from dataclasses import replace

from softcount.errors import InputError
from softcount.store.model import ENCODERS, SavedModel, model_file
from softcount.store.place import Place
from softcount.store.runs.claim import contents


def load_model(run: str) -> SavedModel:
    """The model of a finished run. A `paths` file, ours or wcluster's, stands for a run of `brown`."""
    if Place.at(run).is_file():
        return _brown_model(run)
    saved, folder = SavedModel.load(run), model_file(run).parent
    if not (folder / ENCODERS).exists():
        return saved
    from softcount.features.pretrained.carrying import with_found_encoders  # Other models need not import this.

    return replace(saved, model=with_found_encoders(saved.model, folder))


def save_model(saved: SavedModel, path: str, with_encoder: bool) -> bool:
    """Write a model to a new or empty folder, and say whether an encoder went with it."""
    from softcount.features.pretrained.carrying import with_copied_encoders

    if contents(folder := Place.at(path)):
        raise InputError(f"{path} is not empty. Name a new or empty folder.")
    if with_encoder:
        try:
            saved = replace(saved, model=with_copied_encoders(saved.model, folder))
        except BaseException:
            (folder / ENCODERS).remove()
            raise
    saved.save(folder)
    return (folder / ENCODERS).exists()


def _brown_model(paths: str) -> SavedModel:
    # Other models need not wait for these imports.
    from softcount.corpus.listing import list_files
    from softcount.features.words.word_clusters import read_paths
    from softcount.trained.brown import BrownModel

    file = list_files([paths], lambda file: file).files[0]
    if file.format in ("csv", "json", "parquet", "workbook"):
        raise InputError(f"{paths} is a file of data, not a model. Name a run's folder in its place.")
    model = BrownModel.foreign(read_paths(file))
    return SavedModel("brown", {"clusters": len(model.clusters.paths)}, model)


def model_url(run: str) -> str:
    """The file that changes when the model does."""
    return run if Place.at(run).is_file() else model_file(run).url
