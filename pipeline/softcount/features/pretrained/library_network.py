"""Any encoder that the sentence-transformers library can load. The library puts it on a GPU if there is one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from logging import LogRecord
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from transformers.utils import logging

from softcount.arrays import Floats, Ints
from softcount.features.pretrained.configuration import Configuration
from softcount.features.pretrained.files import Files, Repository
from softcount.features.pretrained.network import middle_layers

READ_SUFFIXES = (".json", ".safetensors", ".bin", ".model", ".txt")  # of the files that the library reads


@dataclass(frozen=True)
class LibraryNetwork:
    model: Any  # a SentenceTransformer
    files: Files

    @staticmethod
    def load(repository: Repository) -> "LibraryNetwork":
        torch.set_num_threads(1)  # A task has one core.
        logging.disable_progress_bar()
        logging.get_logger("transformers.modeling_utils").addFilter(_is_worth_showing)
        if repository.is_folder:
            everything = sorted(Path(repository.model).rglob("*"))
            files = Files.of(file for file in everything if file.suffix in READ_SUFFIXES and file.is_file())
        else:  # Which files are downloaded depends on the library's version, but the commit stands for them all.
            repository.require("config.json", "modules.json")
            files = Files({}, str(repository.revision))
        return LibraryNetwork(SentenceTransformer(repository.model, revision=repository.revision).eval(), files)

    @property
    def longest(self) -> int:
        return int(self.model.max_seq_length)

    def pieces(self, texts: Sequence[str], special: bool = True) -> list[list[int]]:
        if not texts:
            return []
        # These are the settings of `encode`. Other ones would change the tokeniser while another thread uses it.
        encoded = self.model.tokenizer(
            list(texts), add_special_tokens=special, padding=True, truncation="longest_first", return_tensors="np"
        )
        return [
            row[kept].tolist() for row, kept in zip(encoded["input_ids"], encoded["attention_mask"] > 0, strict=True)
        ]

    def spellings(self) -> list[str]:
        numbers = self.model.tokenizer.get_vocab()
        return sorted(numbers, key=numbers.__getitem__)

    def states(self, pieces: Ints) -> Floats:
        ids = torch.as_tensor(pieces, device=self.model.device)
        inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
        with torch.inference_mode():
            layers = self.model[0].auto_model(**inputs, output_hidden_states=True).hidden_states
            middle = torch.stack([layers[layer].float() for layer in middle_layers(len(layers) - 1)])
        return np.asarray(middle.mean(dim=0).cpu().numpy())

    def embed(self, texts: Sequence[str], configuration: Configuration) -> Floats:
        vectors = self.model.encode(list(texts), prompt=configuration.prompt or None, show_progress_bar=False)
        return np.asarray(vectors, np.float32)

    def save(self, folder: Path) -> None:
        self.model.save(str(folder), create_model_card=False)


def _is_worth_showing(record: LogRecord) -> bool:
    """Hide the library's report on a checkpoint if it lists only a head or a pooler, which an encoder does not use."""
    message = record.getMessage()
    if "LOAD REPORT" not in message:
        return True
    faulty = re.findall(r"^(\S+) *\|.*(?:MISSING|MISMATCH|CONVERSION)", message, re.MULTILINE)
    return not all(weights.startswith("pooler.") for weights in faulty)
