"""The forms of the wrapper methods, which `classify` and `tag` share."""

from collections.abc import Iterable
from typing import Any

from softcount.tasks.options import option

VARIANTS = {  # the default first
    "self-training": ("delible", "indelible", "soft"),
    "co-training": ("shared", "cross"),
    "tri-training": ("bootstrap", "generalised", "disagreement"),
}


def variant_option(methods: Iterable[str]) -> Any:
    return option(None, " ".join(f"{name}: {', '.join(VARIANTS[name])}." for name in methods) + " Default: the first.")


def variant_of(method: str, given: str | None) -> str:
    if given and given not in VARIANTS[method]:
        raise ValueError(f"The variants of {method} are: {', '.join(VARIANTS[method])}.")
    return given or VARIANTS[method][0]
