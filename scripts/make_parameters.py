"""Print api/parameters.py from the verbs' specs, so that editors and type checkers see each estimator's parameters."""

import json
from dataclasses import MISSING, Field, fields, is_dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from softcount.jobs.options import Job, LearningJob
from softcount.verbs.table import VERBS

OPENING = '''"""The estimators' parameters. `make options` writes this file from the verbs' specs."""

# fmt: off
# ruff: noqa: E501

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal
'''


def python_type(field: Field[Any]) -> str:
    """What a caller may pass, which is more than the spec ends up holding."""
    if field.metadata["kind"] == "data" or field.name == "learner":
        return "Any"
    if field.metadata["kind"] in ("file", "run", "output") or field.name == "scheduler":
        return "str | PathLike[str] | None"
    if field.metadata["choices"]:
        return spelt(Literal[*field.metadata["choices"]])
    return spelt(field.type) + (" | None" if field.default is MISSING else "")


def spelt(annotation: Any) -> str:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return spelt(parts[0])
    if origin in (Union, UnionType):
        return " | ".join(map(spelt, parts))
    if origin is Literal:
        return f"Literal{json.dumps(list(parts))}"
    if origin is tuple:
        return f"Sequence[{spelt(parts[0])}]"
    if origin is dict:
        return f"Mapping[{spelt(parts[0])}, {spelt(parts[1])}]"
    return "None" if annotation is NoneType else annotation.__name__


def name_of(options: type) -> str:
    if options.__name__ == "Spec":
        return f"{options.verb.title()}Parameters"
    return options.__name__.removesuffix("Options").removesuffix("Job") + "Parameters"


def declaration(options: type) -> str:
    """A class with the options that this one declares itself, and with the same bases."""
    bases = ", ".join(name_of(base) for base in options.__bases__ if base not in (Job, object))
    lines = ["@dataclass(kw_only=True, eq=False, repr=False)", f"class {name_of(options)}({bases}):".replace("()", "")]
    for field in fields(options):
        if field.name in options.__annotations__ and field.name != "data":  # which `fit` takes, as X
            default = None if field.default is MISSING else field.default
            lines.append(f"    {field.name}: {python_type(field)} = {default!r}".replace("'", '"'))
    return "\n".join(lines)


def module() -> str:
    specs = [spec for spec in VERBS.values() if issubclass(spec, LearningJob)]
    classes = dict.fromkeys(base for spec in specs for base in reversed(spec.__mro__) if is_dataclass(base))
    return "\n\n".join([OPENING, *(declaration(options) + "\n" for options in classes if options is not Job)])


if __name__ == "__main__":
    print(module(), end="")
