"""An encoder's ONNX export, run by ONNX Runtime on one core."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from tokenizers import Tokenizer

from softcount.arrays import Bools, Floats, Ints
from softcount.errors import InputError
from softcount.features.pretrained.configuration import LONGEST, Configuration
from softcount.features.pretrained.files import GRAPHS, TOKENISER, Files, Repository, digest_of
from softcount.features.pretrained.middle_graph import middle_graph
from softcount.features.pretrained.network import batches
from softcount.features.pretrained.quantisation import quantised

POOLED = "sentence_embedding"  # the output of a graph that does its own pooling


@dataclass(frozen=True)
class OnnxNetwork:
    session: Any
    vocabulary: dict[str, Any]  # the content of tokenizer.json
    files: Files
    is_quantised: bool
    longest: int = LONGEST
    tokenisers: dict[int | None, Any] = field(default_factory=dict)  # by the length at which they cut a text

    @staticmethod
    def load(repository: Repository, eight_bits: bool) -> "OnnxNetwork":
        graph, vocabulary = repository.require(*GRAPHS), repository.require(TOKENISER)
        weights = _weight_files(repository, graph, graph.parent.relative_to(vocabulary.parent))
        files = Files.of([graph, vocabulary, *weights])
        if weights:
            files = replace(files, graph_digest=digest_of([graph, vocabulary]))
        rewritten = quantised(graph) if eight_bits else None
        session = _session(rewritten or graph)
        return OnnxNetwork(session, json.loads(vocabulary.read_bytes()), files, rewritten is not None)

    def pieces(self, texts: Sequence[str], special: bool = True) -> list[list[int]]:
        return self._pieces(texts, self.longest, special)

    def spellings(self) -> list[str]:
        listed = self.vocabulary["model"]["vocab"]  # A unigram model lists each piece with its score.
        return sorted(listed, key=listed.__getitem__) if isinstance(listed, dict) else [piece for piece, _ in listed]

    def states(self, pieces: Ints) -> Floats:
        session = self._token_session
        outputs = [output.name for output in session.get_outputs() if output.name != POOLED]
        if not outputs or (states := _run(session, outputs[0], pieces)).ndim != 3:
            raise InputError("This ONNX export gives one vector for a text, and none for its words. Name another.")
        return states

    def embed(self, texts: Sequence[str], configuration: Configuration) -> Floats:
        prompt, *texts = configuration.prompted(["", *texts])
        # The prompt's pieces are counted with the [CLS] before them, but without the [SEP] that would end it.
        prompt_pieces = len(self.pieces([prompt])[0]) - 1 if prompt else 0
        outputs = [output.name for output in self.session.get_outputs()]

        def pooled(pieces: Ints) -> Floats:
            states = _run(self.session, POOLED if POOLED in outputs else outputs[0], pieces)
            return configuration.pooling.apply(states, prompt_pieces) if states.ndim == 3 else states

        found = [(rows, pooled(pieces)) for rows, pieces in batches(self._pieces(texts, configuration.longest, True))]
        example = found[0][1] if found else pooled(np.zeros((1, 1), np.int64))
        vectors = np.zeros((len(texts), example.shape[1]), np.float32)
        for rows, batch in found:
            vectors[rows] = batch
        return vectors

    def overflows(self, texts: Sequence[str], configuration: Configuration) -> Bools:
        longest = configuration.longest or self.longest
        return np.array([len(row) > longest for row in self._pieces(configuration.prompted(texts), longest + 1, True)])

    def save(self, folder: Path) -> None:
        _, vocabulary, *_ = self.files.stamps
        for file in self.files.stamps:
            copy = folder / file.relative_to(vocabulary.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)

    def _pieces(self, texts: Sequence[str], longest: int | None, special: bool) -> list[list[int]]:
        if longest not in self.tokenisers:
            self.tokenisers[longest] = _tokeniser(self.vocabulary, longest)
        encodings = self.tokenisers[longest].encode_batch(list(texts), add_special_tokens=special)
        return [list(encoding.ids) for encoding in encodings]

    @cached_property
    def _token_session(self) -> Any:
        """It gives the middle layers or, where the graph cannot be cut, the last."""
        graph, *_ = self.files.stamps
        middle = middle_graph(graph, self.is_quantised)
        return _session(middle) if middle else self.session


def _session(graph: bytes | Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # A task has one core.
    options.log_severity_level = 3  # Errors only. It would warn of each weight that a cut graph does not use.
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _run(session: Any, output: str, pieces: Ints) -> Floats:
    given = {
        "input_ids": pieces,
        "attention_mask": np.ones_like(pieces),
        "token_type_ids": np.zeros_like(pieces),
        "position_ids": np.indices(pieces.shape, np.int64)[1],
    }
    inputs = {wanted.name: given[wanted.name] for wanted in session.get_inputs()}
    return np.asarray(session.run([output], inputs)[0])


def _tokeniser(vocabulary: dict[str, Any], longest: int | None) -> Any:
    """A tokeniser that cuts texts at `longest`, or else at its own limit, and does not pad them.

    The limit goes in through the JSON, which is the same before and after version 1 of the tokenizers package. Both
    must work, because the transformers package asks for the earlier one.
    """
    usual = {"direction": "Right", "max_length": LONGEST, "strategy": "LongestFirst", "stride": 0}
    truncation = usual | {"max_length": longest} if longest else vocabulary.get("truncation") or usual
    tokeniser: Any = Tokenizer.from_str(json.dumps(vocabulary | {"truncation": truncation, "padding": None}))
    return tokeniser.compile() if hasattr(tokeniser, "compile") else tokeniser


def _weight_files(repository: Repository, graph: Path, folder: Path) -> list[Path]:
    """The files in which the graph keeps weights. `folder` is the graph's own, within the repository."""
    weights = []
    for location in sorted(set(_external_data(onnx.load(graph, load_external_data=False)))):
        if os.path.isabs(location) or ".." in Path(location).parts:
            raise InputError(
                f"{repository.model} keeps weights in {location}, outside the folder of its graph. Export it again."
            )
        weights.append(repository.require((folder / location).as_posix()))
    return weights


def _external_data(part: Any) -> Iterator[str]:
    """The files in which a part of an ONNX model keeps its tensors. They may be at any depth, as in an If's branch."""
    if part.DESCRIPTOR.name == "TensorProto":
        if part.data_location == part.EXTERNAL:
            yield from (entry.value for entry in part.external_data if entry.key == "location")
        return
    for member, value in part.ListFields():
        if member.message_type:
            for child in value if isinstance(value, Sequence) else [value]:
                yield from _external_data(child)
