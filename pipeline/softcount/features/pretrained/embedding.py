"""The features of `--features embedding:MODEL`: a pretrained encoder's vector for each text."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Floats, Matrix
from softcount.corpus.columns.column import spelt_out
from softcount.errors import InputError
from softcount.features.featuriser import Featuriser, FittedFeatures
from softcount.features.pretrained.configuration import Configuration, NeedsLibrary, read_configuration, read_prompt
from softcount.features.pretrained.loading import AUTO, LIBRARY, ONNX, Pretrained
from softcount.features.pretrained.network import Network
from softcount.features.pretrained.windows import MOST_CHARACTERS, embed_whole
from softcount.features.text.cleaning import CLEANING_RULES, rules_of
from softcount.store.records import flatten
from softcount.store.vector_cache import VectorCache


@dataclass(frozen=True)
class Embedding:
    """Rows come out of unit length. The defaults are the behaviour of the models that softcount 0.1.0 stored."""

    model: str  # This and the next three are the fields of `Pretrained`.
    digest: str
    revision: str | None = None
    runtime: str = ONNX
    configuration: Configuration = Configuration()
    drops_markup: bool = False
    cleaning_rules: int = 1  # the version of the rules by which it does
    most_characters: int | None = None  # that are read of a row, in windows. With None, only its first window is
    sources = ()

    @staticmethod
    def of(model: str, runtime: str = AUTO) -> "Embedding":
        found = Pretrained.of(model, runtime)
        try:
            configuration = (read_prompt if found.runtime == LIBRARY else read_configuration)(found.repository)
        except NeedsLibrary as reason:
            raise InputError(f"{model} needs --encoder-runtime sentence-transformers, because {reason}.") from None
        return Embedding(
            found.model,
            found.digest,
            found.revision,
            found.runtime,
            configuration,
            drops_markup=True,
            cleaning_rules=CLEANING_RULES,
            most_characters=MOST_CHARACTERS,
        )

    @property
    def pretrained(self) -> Pretrained:
        return Pretrained(self.model, self.digest, self.revision, self.runtime)

    def fingerprint(self) -> str:
        """A digest of all that decides a text's vector."""
        digest = self.pretrained.network().files.digest
        if not self.drops_markup:
            return digest  # softcount 0.1.0 kept its vectors under this name.
        arrays: dict[str, bytes] = {}
        described = json.dumps([digest, self.runtime, flatten(self.configuration, "", arrays)])
        if self.cleaning_rules > 1:  # softcount 0.2.0 named its vectors without them.
            described += f" cleaning {self.cleaning_rules}"
        if self.most_characters:
            described += f" characters {self.most_characters}"
        return hashlib.sha256(b"".join([described.encode(), *arrays.values()])).hexdigest()[:32]

    def encode(self, table: pa.Table, matrices: Mapping[str, Matrix]) -> Matrix:
        return VectorCache.of(self.fingerprint()).vectors(texts_in(table), self.embed)

    def cleaned(self, texts: Sequence[str]) -> pa.Array:
        column = pa.array(texts, pa.string())
        if self.drops_markup:
            return pc.utf8_trim_whitespace(rules_of(self.cleaning_rules).without_markup(column))
        return column

    def embed(self, texts: Sequence[str], network: Network | None = None) -> Floats:
        """The vectors of these texts, computed afresh. A text that is repeated is embedded once.

        A `network` that has been tuned from the pretrained one can take its place.
        """
        column = self.cleaned(texts)
        distinct, network = pc.dictionary_encode(column), network or self.pretrained.network()
        rows = distinct.dictionary.to_pylist() or [""]
        if self.most_characters:
            vectors = embed_whole(network, [row[: self.most_characters] for row in rows], self.configuration)
        else:
            vectors = network.embed(rows, self.configuration)
        vectors = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + np.float32(1e-20))
        is_blank = np.array(pc.equal(column, ""), bool)
        return np.where(is_blank[:, None], np.float32(0), vectors[distinct.indices.to_numpy()])

    def description(self) -> str:
        """How the model is run, for the log."""
        settings = self.configuration
        parts = [f"the {self.runtime} runtime"]
        if self.runtime != LIBRARY:
            parts += [f"{' and '.join(settings.pooling.modes)} pooling", f"windows of {settings.longest} word pieces"]
        if settings.prompt:
            parts.append(f"the prompt {settings.prompt!r}")
        return f"{self.model} ({', '.join(parts)})"


def texts_in(table: pa.Table) -> list[str]:
    return list(pc.utf8_trim_whitespace(spelt_out(table["text"])).to_pylist())


def embedding_features(features: Featuriser, model: str) -> FittedFeatures:
    step = Embedding.of(model, features.encoder_runtime)
    note = f"Embedding {features.corpus.rows:,} rows with {step.description()}, or reading their cached vectors."
    features.corpus.slices.cluster.watcher.note(note)
    _, vectors = features.applied(step, "text", cache="embed")
    vectors.gather("embed", np.shape)  # Waiting here shows the progress under this pass's own name.
    return step, vectors
