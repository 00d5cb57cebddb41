"""The table of verbs. All else about a verb is declared by the `Spec` in its own package."""

from collections.abc import Iterator, Mapping
from keyword import iskeyword
from pkgutil import resolve_name

from softcount.jobs.options import Job

NAMES = (  # in the order in which `--help` lists them
    "align",
    "brown",
    "classify",
    "cluster",
    "condense",
    "grammar",
    "parse",
    "tag",
    "topics",
    "count",
    "evaluate",
    "import",
    "label",
    "lookup",
    "predict",
    "save",
    "suggest",
)


class Specs(Mapping[str, type[Job]]):
    """Each verb's spec, which is imported when it is asked for, since a program that serves a model needs only one."""

    def __getitem__(self, verb: str) -> type[Job]:
        if verb not in NAMES:
            raise KeyError(verb)
        package = f"{verb}_" if iskeyword(verb) else verb
        spec: type[Job] = resolve_name(f"softcount.verbs.{package}.spec:Spec")
        return spec

    def __iter__(self) -> Iterator[str]:
        return iter(NAMES)

    def __len__(self) -> int:
        return len(NAMES)


VERBS = Specs()
