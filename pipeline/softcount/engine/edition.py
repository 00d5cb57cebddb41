"""The edition: softcount's version and a digest of its source, since two checkouts can share a version."""

from hashlib import sha256
from pathlib import Path

from softcount import __version__

_SOURCES = sorted(Path(__file__).parents[1].rglob("*.py"))
_DIGEST = sha256(b"".join(source.read_bytes().replace(b"\r", b"") for source in _SOURCES)).hexdigest()

EDITION = f"{__version__}+{_DIGEST[:8]}"
