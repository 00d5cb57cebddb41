"""Keeping the cost of a workbook in proportion to what it holds.

Calamine lays a sheet out as one rectangle, from its first cell to its last, and cannot tell its size beforehand. One
stray cell at XFD1048576 makes that 17 billion cells. The size that a sheet declares is often wrong, so it is measured.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO
from itertools import islice, product
from string import ascii_uppercase
from typing import IO
from xml.etree.ElementTree import ParseError, iterparse
from zipfile import ZipFile

import numpy as np

from softcount.corpus.files import File
from softcount.errors import InputError

LARGEST_WORKBOOK = 1 << 30  # bytes, unpacked
SMALL_SHEET = 250_000  # cells, which cost less to lay out than to move
MOST_CELLS = 5_000_000
SPARSEST = 20  # There may be more cells, if one in so many is filled.

FILLED = rb"<(?:\w+:)?c(?![^<>]*/>)"  # the start of a cell that has more than a style
ADDRESSED = FILLED + rb"""\s(?:[^<>]*?\s)?r=["']"""
ADDRESS = rb"([A-Z]{1,3})(\d{1,9})"
MERGED = rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z\d:]+)"""
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def bounded_workbook(file: File) -> IO[bytes]:
    """The workbook, with any cell that lies far from the others moved up to them, or else a refusal."""
    with file.open() as stream:
        content = BytesIO()
        while piece := stream.read(1 << 24):
            content.write(piece)
            _refuse_large(content.tell(), file)
    content.seek(0)
    if not content.getvalue().startswith(b"PK"):  # An .xls sheet has at most 65,536 rows and 256 columns.
        return content
    with ZipFile(content) as archive:
        names = archive.namelist()
        _refuse_large(sum(part.file_size for part in archive.infolist() if part.filename.endswith(".xml")), file)
        if "content.xml" in names:
            _measure_open_document(archive, file)
        sheets = [name for name in names if re.search(r"(?i)(worksheets.[^/]+|sheet\d*)\.xml$", name)]
        moved = {name: xml for name in sheets if (xml := _closed_up(archive.read(name), file))}
        if moved:
            with ZipFile(content := BytesIO(), "w") as copy:
                for name in names:
                    if name.endswith((".xml", ".rels")):
                        copy.writestr(name, moved.get(name) or archive.read(name))
    content.seek(0)
    return content


def _closed_up(xml: bytes, file: File) -> bytes | None:
    """An Excel sheet without its empty rows and columns, or None if it is compact enough as it is."""
    letters = re.findall(ADDRESSED + rb"([A-Z]{1,3})\d", xml)
    merged = re.findall(ADDRESS, b" ".join(re.findall(MERGED, xml))) if b"mergeCell" in xml else []
    columns = {_number(name) for name in {*letters, *(name for name, _ in merged)}}
    rows = set(map(int, {*re.findall(ADDRESSED + rb"[A-Z]{1,3}(\d{1,9})", xml), *(row for _, row in merged)}))
    if (filled := len(re.findall(FILLED + rb"[\s>]()", xml))) > len(letters):
        # A cell with no address follows the one before it, so none can be moved.
        starts = re.findall(rb"""<(?:\w+:)?row(?![^<>]*/>)(?:[^<>]*?\sr=["'](\d{1,9}))?""", xml)
        height = max(len(starts), *rows, *map(int, filter(None, starts)), 0)
        _refuse_sparse(height, max(columns, default=1), filled, file)
        return None
    if not filled:
        return None
    # --header names columns by their place, so gaps as wide as it must stay.
    new_rows, new_columns = _renumbered(rows, 0), _renumbered(columns, len(file.header))
    height, width = max(new_rows.values()), max(new_columns.values())
    _refuse_sparse(height, width, filled, file)
    if max(rows) * max(columns) <= max(SMALL_SHEET, 2 * height * width):
        return None
    names = _column_names(width)

    def moved(address: re.Match[bytes]) -> bytes:
        return b"%b%d" % (names[new_columns[_number(address[1])] - 1], new_rows[int(address[2])])

    def with_addresses_moved(tag: re.Match[bytes]) -> bytes:
        addresses = tag[1] or tag[2]
        return tag[0].removesuffix(addresses) + re.sub(ADDRESS, moved, addresses)

    return re.sub(ADDRESSED + rb"([A-Z]{1,3}\d{1,9})|" + MERGED, with_addresses_moved, xml)


def _renumbered(used: Iterable[int], widest_gap: int) -> dict[int, int]:
    old = sorted(used)
    steps = np.minimum(np.diff(old, prepend=old[0] - 1), widest_gap + 1)
    return dict(zip(old, np.cumsum(steps).tolist(), strict=True))


def _number(column: bytes) -> int:
    """1 for A, and 27 for AA."""
    return sum((letter - ord("A") + 1) * int(26**place) for place, letter in enumerate(reversed(column)))


def _column_names(count: int) -> list[bytes]:
    names = (bytes(name) for length in (1, 2, 3) for name in product(ascii_uppercase.encode(), repeat=length))
    return list(islice(names, count))


def _measure_open_document(archive: ZipFile, file: File) -> None:
    """Its cells have no addresses to change. A row or cell says how many times it is repeated."""
    sizes = []
    row = height = width = filled = 0
    with archive.open("content.xml") as stream, suppress(ParseError, ValueError):  # Calamine names such faults.
        for _, element in iterparse(stream):
            if element.tag == TABLE + "table-row":
                row += int(element.get(TABLE + "number-rows-repeated", 1))
                column = 0
                for cell in element:
                    column += int(cell.get(TABLE + "number-columns-repeated", 1))
                    if any(name.endswith("}value-type") for name in cell.attrib):
                        height, width, filled = row, max(width, column), filled + 1
                element.clear()
            elif element.tag == TABLE + "table":
                sizes.append((height, width, filled))
                row = height = width = filled = 0
    for height, width, filled in sizes:
        _refuse_sparse(height, width, filled, file)


def _refuse_sparse(height: int, width: int, filled: int, file: File) -> None:
    if height * width > max(MOST_CELLS, SPARSEST * filled):
        raise InputError(
            f"{file}: a sheet spreads {filled:,} filled cells over {height:,} rows and {width:,} columns, and the "
            f"limit for one so empty is {MOST_CELLS:,} cells. Delete what lies below or to the right of the table."
        )


def _refuse_large(size: int, file: File) -> None:
    if size > LARGEST_WORKBOOK:
        raise InputError(
            f"{file} is over the limit of {LARGEST_WORKBOOK >> 30} GB for a workbook, once unpacked. Save it as CSV."
        )
