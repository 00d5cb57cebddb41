"""Reading .npy files in any thread.

`np.load` parses a file's header with `ast`, which on some releases of Python, 3.11.7 among them, fails if another
thread is parsing too. A lock would not do, since Numba, `inspect` and `traceback` also use `ast`.
"""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

HEADER = re.compile(
    rb"\x93NUMPY\x01\x00..\{'descr': '(?P<type>[<>|][a-zA-Z][\w\[\]]*)', "
    rb"'fortran_order': (?P<fortran>True|False), 'shape': \((?P<shape>[\d, ]*)\), \} *\n",
    re.DOTALL,
)


def read_npy(content: bytes) -> NDArray[Any]:
    """The array that `np.save` wrote, aligned and writable. A truncated or object array raises ValueError."""
    if not (header := HEADER.match(content)):
        raise ValueError("an array's header cannot be read")
    try:
        values = np.frombuffer(content, header["type"].decode(), offset=header.end())
    except TypeError as error:
        raise ValueError(f"an array's header cannot be read: {error}") from error
    shape = [int(length) for length in re.findall(rb"\d+", header["shape"])]
    return values.copy().reshape(shape, order="F" if header["fortran"] == b"True" else "C")
