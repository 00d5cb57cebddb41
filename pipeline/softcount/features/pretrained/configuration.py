"""How a model asks to be used: its prompt, length and pooling, read from its sentence-transformers files."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from softcount.arrays import Floats
from softcount.errors import InputError
from softcount.features.pretrained.files import Repository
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


class NeedsLibrary(InputError):
    """The model has a part that only the sentence-transformers library can run."""


@dataclass(frozen=True)
class Configuration:
    prompt: str = ""  # It is put before every text.
    longest: int | None = None  # in word pieces. None leaves the limit to the network
    lowercase: bool = False
    pooling: Pooling = Pooling()


def read_configuration(repository: Repository) -> Configuration:
    described = _described(repository)
    transformer = described.settings("sentence_bert_config.json")
    return Configuration(
        prompt=_prompt(described),
        longest=transformer.get("max_seq_length") or _longest(described),
        lowercase=bool(transformer.get("do_lower_case")),
        pooling=_pooling(described),
    )


def read_prompt(repository: Repository) -> Configuration:
    """The configuration for a model that the library runs, since the library applies the rest itself."""
    return Configuration(prompt=_prompt(repository))


def _described(repository: Repository) -> Repository:
    """An ONNX export on the Hub often leaves out the configuration, but names the model that it was made from."""
    if repository.is_folder or repository.find("modules.json"):
        return repository
    source = str(repository.settings("config.json").get("_name_or_path", ""))
    # Another last name would be that of a model which was fine-tuned into this one, and may be pooled otherwise.
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", source) and Path(source).name in Path(repository.model).name:
        with suppress(InputError):
            if (original := Repository.newest(source)).find("modules.json"):
                return original
    return repository


def _prompt(repository: Repository) -> str:
    """The model's default prompt, or else the one that it has for classification."""
    settings = repository.settings("config_sentence_transformers.json")
    prompts = {name.lower(): prompt for name, prompt in (settings.get("prompts") or {}).items()}
    stated = prompts.get((settings.get("default_prompt_name") or "classification").lower())
    return str(stated or (E5_PROMPT if E5_NAME.search(repository.model) else ""))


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
