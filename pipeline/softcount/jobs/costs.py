"""What a verb's spec says of the memory that its jobs take."""

from dataclasses import dataclass

MB, GB = 1e6, 1e9


@dataclass(frozen=True)
class Costs:
    """Bytes at a job's peak, for each unit that a field names. `benchmarks/memory.py` compares them with the truth."""

    input_byte: float = 1.2  # in encoded shards
    sample_byte: float = 0  # of the encoded rows that the client draws, and copies
    model_cell: float = 0  # on the client
    thread_cell: float = 0  # of the model again, in each thread
    labelled_cell: float = 0
    scored_cell: float = 0  # of a bounded sample's rows by the columns
    pair_of_columns: float = 0
    thread: float = 0
    labelled_byte: float = 0  # of the labelled rows' text

    columns_are: str = "classes"  # what a message calls the model's columns
    labelled_pairs: bool = False  # whether single words get the labelled rows' pairs of words beside them
    corpus_pairs: bool = False  # and the corpus's common pairs too
