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
from transformers import PreTrainedTokenizerBase
from transformers.utils import logging

from softcount.arrays import Bools, Floats, Ints
from softcount.errors import InputError
from softcount.features.pretrained.configuration import LONGEST, Configuration
from softcount.features.pretrained.files import Files, Repository
from softcount.features.pretrained.network import middle_layers

READ_SUFFIXES = (".json", ".safetensors", ".bin", ".model", ".txt")  # of the files that the library reads
NO_WORD_STATES = "This model gives no vectors for words. Name a transformer or a static embedding, such as Model2Vec's."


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
            if repository.find("modules.json"):  # The library takes a file that it fails to get for one that is absent.
                repository.find("sentence_bert_config.json")
            files = Files({}, str(repository.revision))
        model = SentenceTransformer(repository.model, revision=repository.revision).eval()
        if type(model[0]).__name__ == "StaticEmbedding":
            return StaticNetwork(model, files)
        return LibraryNetwork(model, files)

    @property
    def longest(self) -> int:
        return int(self.model.max_seq_length)

    def pieces(self, texts: Sequence[str], special: bool = True) -> list[list[int]]:
        if not self._is_transformer:
            raise InputError(NO_WORD_STATES)
        if not texts:
            return []
        # These are the settings of `encode`. Other ones would change the tokeniser while another thread uses it.
        encoded = self.model.tokenizer(
            list(texts),
            add_special_tokens=special,
            padding=True,
            truncation="longest_first",
            max_length=self.longest,
            return_tensors="np",
        )
        return [
            row[kept].tolist() for row, kept in zip(encoded["input_ids"], encoded["attention_mask"] > 0, strict=True)
        ]

    def spellings(self) -> list[str]:
        numbers = self.model.tokenizer.get_vocab()
        return sorted(numbers, key=numbers.__getitem__)

    def states(self, pieces: Ints) -> Floats:
        if not hasattr(self.model[0], "auto_model"):
            raise InputError(NO_WORD_STATES)
        ids = torch.as_tensor(pieces, device=self.model.device)
        inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
        with torch.inference_mode():
            layers = self.model[0].auto_model(**inputs, output_hidden_states=True).hidden_states
            middle = torch.stack([layers[layer].float() for layer in middle_layers(len(layers) - 1)])
        return np.asarray(middle.mean(dim=0).cpu().numpy())

    def embed(self, texts: Sequence[str], configuration: Configuration) -> Floats:
        vectors = self.model.encode(list(texts), prompt=configuration.prompt or None, show_progress_bar=False)
        return np.asarray(vectors, np.float32)

    def overflows(self, texts: Sequence[str], configuration: Configuration) -> Bools:
        if not self._is_transformer:  # Only a transformer has a window.
            return np.zeros(len(texts), bool)
        # Pieces are counted only up to `longest`, so a text that has so many may have more.
        room = self.longest - max(self.model.tokenizer.num_special_tokens_to_add(), 1)
        return np.array([len(row) > room for row in self.pieces(configuration.prompted(texts), special=False)])

    def save(self, folder: Path) -> None:
        self.model.save(str(folder), create_model_card=False)

    @property
    def _is_transformer(self) -> bool:
        return isinstance(getattr(self.model[0], "tokenizer", None), PreTrainedTokenizerBase)


class StaticNetwork(LibraryNetwork):
    """A table with a vector for each word piece, as in Model2Vec. A piece's state is the same in every sentence."""

    @property
    def longest(self) -> int:
        return LONGEST

    def pieces(self, texts: Sequence[str], special: bool = True) -> list[list[int]]:
        encodings = self.model.tokenizer.encode_batch(list(texts), add_special_tokens=False)
        return [encoding.ids[:LONGEST] for encoding in encodings]

    def states(self, pieces: Ints) -> Floats:
        table = self.model[0].embedding.weight.detach()
        return np.asarray(table[torch.as_tensor(pieces, device=table.device)].float().cpu().numpy())


def _is_worth_showing(record: LogRecord) -> bool:
    """Hide the library's report on a checkpoint if it lists only a head or a pooler, which an encoder does not use."""
    message = record.getMessage()
    if "LOAD REPORT" not in message:
        return True
    faulty = re.findall(r"^(\S+) *\|.*(?:MISSING|MISMATCH|CONVERSION)", message, re.MULTILINE)
    return not all(weights.startswith("pooler.") for weights in faulty)
