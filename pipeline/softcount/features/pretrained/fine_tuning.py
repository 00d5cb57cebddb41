"""Training the upper layers of an encoder with PyTorch, so that rows of one class get vectors that are alike.

The loss is the cross-entropy of each row's cosines with a vector for each class, as in NormFace (Wang et al. 2017).
There is no dropout, so the seed alone decides the result on a processor.
"""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from softcount.arrays import Floats, Ints
from softcount.features.pretrained.library_network import LibraryNetwork
from softcount.features.pretrained.network import Network

LONGEST = 128  # word pieces that are read of a row. Time is in proportion, and the frozen encoder reads the rest.
EPOCHS, BATCH_ROWS = 4, 16
FEWEST_STEPS, MOST_STEPS = 30, 2000  # A few labels need more epochs, and many need fewer.
LEARNING_RATE, WARM_UP = 3e-4, 0.1  # the rate at its peak, and the share of the steps in which it rises to that
SCALE = 5.0  # of the cosines. With more, a row stops pulling its class together as soon as it is answered rightly.
SORTED_BATCHES = 4  # So many are drawn at once and parted by length. More would save padding, but be less random.


def upper_layers(network: Network) -> Any:
    """The upper half of a transformer's layers, which are all that is tuned. Any other model has none.

    Tuning the lower half too would take half as long again, and double what is saved.
    """
    assert isinstance(network, LibraryNetwork)
    parts = network.model[0].auto_model.modules() if hasattr(network.model[0], "auto_model") else ()
    layers: Any = max((part for part in parts if isinstance(part, torch.nn.ModuleList)), key=len, default=[])
    return torch.nn.ModuleList(layers[len(layers) // 2 :])


def copy_of(network: Network) -> LibraryNetwork:
    """A network that may be changed, since threads share the one that was loaded."""
    assert isinstance(network, LibraryNetwork)
    model = copy.deepcopy(network.model).float()
    model.max_seq_length = min(network.longest, LONGEST)
    return replace(network, model=model)


def with_weights(network: Network, weights: Mapping[str, Floats]) -> LibraryNetwork:
    tuned = copy_of(network)
    upper_layers(tuned).load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    tuned.pieces(["a trial"])  # This sets the tokeniser to the new length, which is unsafe once threads share it.
    return tuned


def train(
    network: LibraryNetwork, texts: Sequence[str], targets: Floats, directions: Floats, seed: int
) -> dict[str, Floats]:
    """Change the network, and return its new weights. The classes' vectors start at these (dimensions, classes)."""
    model, layers = network.model.requires_grad_(False), upper_layers(network).requires_grad_(True)
    head = torch.tensor(directions, device=model.device, requires_grad=True)
    shares = torch.tensor(targets / targets.sum(axis=1, keepdims=True), dtype=torch.float32, device=model.device)
    pieces = network.pieces(texts)
    batches = draw_batches(targets, np.array([len(row) for row in pieces]), seed)
    optimiser = torch.optim.AdamW([*layers.parameters(), head], LEARNING_RATE, fused=True)
    for step, batch in enumerate(batches):
        done = (step + 0.5) / len(batches)
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
        vectors = model(_padded([pieces[row] for row in batch], model))["sentence_embedding"]
        cosines = torch.nn.functional.normalize(vectors, dim=1) @ torch.nn.functional.normalize(head, dim=0)
        torch.nn.functional.cross_entropy(SCALE * cosines, shares[batch]).backward()
        optimiser.step()
        optimiser.zero_grad()
    return {name: tensor.cpu().numpy() for name, tensor in layers.state_dict().items()}


def draw_batches(targets: Floats, lengths: Ints, seed: int) -> Ints:
    """(steps, rows of a batch). A row is drawn in proportion to its weight, over the root of its class's size."""
    steps = int(np.clip(EPOCHS * len(targets) // BATCH_ROWS, FEWEST_STEPS, MOST_STEPS))
    random, draws = np.random.default_rng(seed), steps * BATCH_ROWS
    order = random.permutation(len(targets))
    chances = np.cumsum(targets[order] @ (targets.sum(axis=0) + 1e-30) ** -0.5)
    # Evenly spaced draws give each row as near its due as can be, where independent ones would miss some rows.
    rows = random.permutation(order[np.searchsorted(chances, (np.arange(draws) + 0.5) / draws * chances[-1])])
    rows = rows[np.lexsort((lengths[rows], np.arange(draws) // (SORTED_BATCHES * BATCH_ROWS)))]
    return random.permutation(rows.reshape(steps, BATCH_ROWS))


def _padded(pieces: list[list[int]], model: Any) -> dict[str, Any]:
    padded = model.tokenizer.pad({"input_ids": pieces}, return_attention_mask=True, return_tensors="pt")
    return dict(padded.to(model.device))
