"""Opening what a RUN argument names."""

from softcount.features.words.word_clusters import read_paths
from softcount.store.model import SavedModel, model_file
from softcount.store.place import Place
from softcount.tasks.run.sources import files
from softcount.tasks.verbs.brown.model import BrownModel


def load_model(run: str) -> SavedModel:
    """The model of a finished run. A `paths` file, ours or wcluster's, stands for a run of `brown`."""
    if not Place.at(run).is_file():
        return SavedModel.load(run)
    model = BrownModel.foreign(read_paths(files([run])[0]))
    return SavedModel("brown", {"clusters": len(model.clusters.paths)}, model)


def model_url(run: str) -> str:
    """The file that changes when the model does."""
    return run if Place.at(run).is_file() else model_file(run).url
