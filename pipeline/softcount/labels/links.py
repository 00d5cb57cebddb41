"""Links to and from their usual text: `0-0 1-2 2?1`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from softcount.arrays import Bools
from softcount.metrics.links import Links
from softcount.models.sequences import offsets_of
from softcount.store.place import Place


def parse_links(texts: pa.Array) -> Links:
    pieces = pc.ascii_split_whitespace(texts)
    links = pc.extract_regex(pc.list_flatten(pieces), r"(?P<source>\d+)(?P<mark>\D)(?P<target>\d+)")
    rows, links = pc.list_parent_indices(pieces).filter(links.is_valid()), links.drop_null()
    source, target = (np.array(links.field(side).cast(pa.int64())) for side in ("source", "target"))
    return Links(np.array(rows), source, target, np.array(pc.equal(links.field("mark"), "-")))


def format_links(links: Links, aligned: Bools) -> pa.Array:
    """A string for each row; null for those that were not aligned."""
    source, target = (pa.array(side).cast(pa.string()) for side in (links.source, links.target))
    offsets = offsets_of(np.bincount(links.rows, minlength=len(aligned)))
    rows = pa.LargeListArray.from_arrays(offsets, pc.binary_join_element_wise(source, target, "-"))
    return pc.if_else(aligned, pc.binary_join(rows, " "), None)


def write_lines(file: Place, predictions: Place) -> None:
    """The links of some Parquet parts as one text file, with a line for each row."""
    with file.writing() as lines:
        for name in predictions.names():
            with (predictions / name).open() as part:
                links = pq.ParquetFile(part).read(["links"])["links"]
            lines.write("\n".join([*pc.fill_null(links, "").to_pylist(), ""]).encode())
