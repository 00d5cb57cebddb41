"""The versions of the libraries that a result depends on. The client and its workers must agree on them."""

import sys
from contextlib import suppress
from importlib import metadata

LIBRARIES = {  # each module, by the name under which it is installed
    "numba": "numba",  # compiles the kernels
    "numpy": "numpy",  # draws the random numbers, and orders the sums
    "onnxruntime": "onnxruntime",  # embeds text
    "pyarrow": "pyarrow",  # reads files, and normalises and cuts text
    "python-calamine": "python_calamine",  # reads workbooks
    "scikit-learn": "sklearn",  # has the stop words, and any learner that is wrapped
    "scipy": "scipy",  # multiplies sparse matrices
    "sentence-transformers": "sentence_transformers",  # embeds text, with the next two
    "torch": "torch",
    "transformers": "transformers",
    "tokenizers": "tokenizers",  # cuts the text that is embedded
}

Versions = dict[str, str]


def versions() -> Versions:
    """The libraries' versions in this process. Python's is included, since its Unicode tables say what a letter is."""
    found = {"Python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    for name, module in LIBRARIES.items():
        # A library that was upgraded under a running worker is still the old one there.
        loaded = getattr(sys.modules.get(module), "__version__", None)
        with suppress(metadata.PackageNotFoundError):
            found[name] = loaded or metadata.version(name)
    return found


def version_mismatch(theirs: Versions, ours: Versions) -> str | None:
    """Describe how a worker's versions differ from ours, in words that follow its name; None if they agree.

    A library that only one side has installed does not count.
    """
    names = [name for name in ours if name in theirs and theirs[name] != ours[name]]
    if not names:
        return None
    there = ", ".join(f"{name} {theirs[name]}" for name in names)
    here = ", ".join(f"{name} {ours[name]}" for name in names)
    return f"has {there}, while this has {here}, which could change the results."
