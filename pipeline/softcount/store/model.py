"""The model format: model.json, which is written last, and the arrays that it names."""

import json
from dataclasses import dataclass
from typing import Any

from softcount import __version__
from softcount.errors import InputError
from softcount.store.names import UnknownName
from softcount.store.place import Place
from softcount.store.records import flatten, rebuild

FORMAT_VERSION = 1
ENCODERS = "encoders"  # the folder, beside model.json, of any pretrained encoders that the model carries


@dataclass(frozen=True)
class SavedModel:
    verb: str
    settings: dict[str, Any]
    model: Any

    def save(self, folder: Place) -> None:
        files: dict[str, bytes] = {}
        description = flatten(self.model, "model", files)
        for name, content in files.items():
            (folder / name).write(content)
        manifest = {"format_version": FORMAT_VERSION, "verb": self.verb, "settings": self.settings}
        (folder / "model.json").write(json.dumps(manifest | {"model": description}, indent=1).encode())

    @staticmethod
    def load(run: str) -> "SavedModel":
        folder = model_file(run).parent
        try:
            manifest = json.loads((folder / "model.json").read())
            if (version := manifest["format_version"]) <= FORMAT_VERSION:
                model = rebuild(manifest["model"], lambda name: (folder / name).read())
                return SavedModel(manifest["verb"], manifest["settings"], model)
        except UnknownName as error:
            raise InputError(
                f"The model in {folder} has a part that softcount {__version__} does not know ({error}). "
                "It was saved by a newer version. Upgrade softcount."
            ) from None
        except (OSError, EOFError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"The model in {folder} is damaged ({error}). Copy it afresh, or train again.") from error
        raise InputError(f"The model in {folder} has format {version}, which is newer than this softcount. Upgrade it.")


def model_file(run: str) -> Place:
    """The model.json of a run folder, or of a model folder that was copied out of one."""
    for name in ("model/model.json", "model.json"):
        if (file := Place.at(run) / name).exists():
            return file
    raise InputError(f"{run} holds no finished model. Name the --out folder of a run that has finished.")
