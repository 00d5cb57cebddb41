"""How a model asks to be used: its prompt, length and pooling, read from its sentence-transformers files."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from softcount.arrays import Floats
from softcount.errors import InputError
from softcount.features.pretrained.files import USUAL_FILES, Repository
from softcount.features.pretrained.pooling import ACTIVATIONS, MODES, Dense, Pooling

LONGEST = 512  # The number of word pieces that are read of a text when the model states no limit.
NO_LIMIT = 1_000_000  # A tokeniser with no limit states a number far above this.
OLDER_FLAGS = {  # Before version 6, the library wrote a flag for each mode of pooling.
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
# The E5 models were trained with a prefix, but only their model cards say so. The cards give this one for features.
E5_NAME, E5_PROMPT = re.compile(r"(^|/)(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?$"), "query: "
SOURCE = "source"  # the folder, within that of an export, for the settings of the model that it was made from


class NeedsLibrary(InputError):
    """The model has a part that only the sentence-transformers library can run."""


@dataclass(frozen=True)
class Configuration:
    prompt: str = ""  # It is put before every text.
    longest: int | None = None  # in word pieces. None leaves the limit to the network
    lowercase: bool = False
    pooling: Pooling = Pooling()

    def prompted(self, texts: Sequence[str]) -> list[str]:
        """The texts as the tokeniser is to get them."""
        return [self.prompt.lower() + text.lower() if self.lowercase else self.prompt + text for text in texts]


def read_configuration(repository: Repository) -> Configuration:
    source = _source(repository)
    described = (source and _original(repository, source)) or repository
    transformer = described.settings("sentence_bert_config.json")
    return Configuration(
        prompt=_prompt(described) or _e5_prompt(repository, source),
        longest=transformer.get("max_seq_length") or _longest(described),
        lowercase=bool(transformer.get("do_lower_case")),
        pooling=_pooling(described),
    )


def read_prompt(repository: Repository) -> Configuration:
    """The configuration for a model that the library runs, since the library applies the rest itself."""
    return Configuration(prompt=_prompt(repository) or _e5_prompt(repository, _source(repository)))


def _source(repository: Repository) -> str:
    """An ONNX export often leaves out the configuration, but names the model that it was made from."""
    if repository.find("modules.json"):
        return ""
    source = str(repository.settings("config.json").get("_name_or_path", ""))
    # Another last name would be that of a model which was fine-tuned into this one, and may be pooled otherwise.
    # But a folder that `hf download` has filled may be called anything.
    is_download = repository.is_folder and Path(repository.model, ".cache/huggingface").is_dir()
    is_same = is_download or Path(source).name in Path(repository.model).name
    return source if is_same and re.fullmatch(r"\w[\w.-]*/[\w.-]+", source) else ""


def _original(export: Repository, source: str) -> Repository | None:
    """The export's source, if that still exists and has a configuration."""
    if export.is_folder and Path(export.model, SOURCE).is_dir():
        original = Repository(str(Path(export.model, SOURCE)))
        return original if original.find("modules.json") else None
    try:
        if not Repository(source).find(*USUAL_FILES):
            return None
        original = Repository.newest(source)
        return original if original.find("modules.json") else None
    except InputError as error:
        if not export.is_folder:
            raise InputError(f"{export.model} takes its length and pooling from {source}. {error}") from None
        raise InputError(
            f"{export.model} takes its length and pooling from {source}, which cannot be had from the Hugging Face "
            f"Hub. Where it can, run `hf download {source} --include '*.json' --include '*Dense/*' --local-dir "
            f"{SOURCE}`, and put the folder `{SOURCE}` in {export.model}."
        ) from None


def _prompt(repository: Repository) -> str:
    """The model's default prompt, or else the one that it has for classification."""
    settings = repository.settings("config_sentence_transformers.json")
    prompts = {name.lower(): prompt for name, prompt in (settings.get("prompts") or {}).items()}
    return str(prompts.get((settings.get("default_prompt_name") or "classification").lower()) or "")


def _e5_prompt(repository: Repository, source: str) -> str:
    """A folder may be called anything, so the title of the model card in it counts as a name too."""
    names = [repository.model, source]
    if repository.is_folder and (card := repository.find("README.md")):
        names += re.findall(r"^# +(\S+)\s*$", card.read_text("utf-8", "replace").lower(), re.MULTILINE)
    return E5_PROMPT if any(map(E5_NAME.search, names)) else ""


def _longest(repository: Repository) -> int:
    limits = (
        repository.settings("tokenizer_config.json").get("model_max_length"),
        repository.settings("config.json").get("max_position_embeddings"),
    )
    return min((int(limit) for limit in limits if limit and 0 < limit < NO_LIMIT), default=LONGEST)


def _pooling(repository: Repository) -> Pooling:
    modules = repository.settings("modules.json")
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    if not kinds:
        return Pooling()
    if not re.fullmatch("Transformer Pooling( Dense)*( Normalize)?", " ".join(kinds)):
        raise NeedsLibrary(f"its modules are {', '.join(kinds)}")
    settings = repository.settings(f"{modules[1]['path']}/config.json")
    if not settings:
        repository.require(f"{modules[1]['path']}/config.json")
    layers = [
        _dense(repository, module["path"]) for module, kind in zip(modules, kinds, strict=True) if kind == "Dense"
    ]
    return Pooling(_modes(settings), settings.get("include_prompt", True), tuple(layers))


def _modes(settings: dict[str, Any]) -> tuple[str, ...]:
    stated = settings.get("pooling_mode") or [mode for flag, mode in OLDER_FLAGS.items() if settings.get(flag)]
    modes = (stated,) if isinstance(stated, str) else tuple(stated or ["mean"])
    if unknown := set(modes) - set(MODES):
        raise NeedsLibrary(f"it pools by {min(unknown)}")
    return modes


def _dense(repository: Repository, folder: str) -> Dense:
    settings, file = repository.settings(f"{folder}/config.json"), repository.find(f"{folder}/model.safetensors")
    activation = settings.get("activation_function", "Tanh").rpartition(".")[2]
    if file is None or activation not in ACTIVATIONS or settings.get("use_residual"):
        raise NeedsLibrary(f"its layer {folder} is not a plain dense layer in a safetensors file")
    tensors = _read_safetensors(file)
    weights = tensors["linear.weight"]
    return Dense(weights, tensors.get("linear.bias", np.zeros(len(weights), np.float32)), activation)


def _read_safetensors(file: Path) -> dict[str, Floats]:
    """The format is the length of a JSON header, the header, and then the arrays that it describes."""
    content = file.read_bytes()
    body = 8 + int.from_bytes(content[:8], "little")
    tensors = {}
    for name, entry in json.loads(content[8:body]).items():
        if name == "__metadata__":
            continue
        if entry["dtype"] not in ("F16", "F32"):
            raise NeedsLibrary(f"a dense layer holds numbers of type {entry['dtype']}")
        start, stop = entry["data_offsets"]
        values = np.frombuffer(content[body + start : body + stop], "<f2" if entry["dtype"] == "F16" else "<f4")
        tensors[name] = values.astype(np.float32).reshape(entry["shape"])
    return tensors
