"""Which softcount this is. Two checkouts can share a version number, so the source is digested too."""

from hashlib import sha256
from pathlib import Path

from softcount import __version__

_SOURCES = sorted(Path(__file__).parents[1].rglob("*.py"))
_DIGEST = sha256(b"".join(source.read_bytes().replace(b"\r", b"") for source in _SOURCES)).hexdigest()

EDITION = f"{__version__}+{_DIGEST[:8]}"
