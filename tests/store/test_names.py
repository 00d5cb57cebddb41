"""Every class that can be stored has a name in the table, and keeps the fields that released files have."""

import json
from dataclasses import MISSING, fields, is_dataclass
from enum import Enum
from typing import get_args, get_type_hints

import pytest
from retired import RETIRED

from softcount.store.names import CLASSES, FIELDS, stored_class, stored_name
from softcount.store.records import flatten, rebuild


def dataclasses_in(annotation):
    own = [annotation] if isinstance(annotation, type) and is_dataclass(annotation) else []
    return own + [kind for part in get_args(annotation) for kind in dataclasses_in(part)]


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_comes_back_under_its_name_and_so_can_its_parts(name):
    kind = stored_class(name)
    if issubclass(kind, Enum):
        assert all(rebuild(json.loads(json.dumps(flatten(choice, "", {}))), None) is choice for choice in kind)
        return
    record = kind(**{field.name: at for at, field in enumerate(fields(kind))})
    description = flatten(record, "record", {})
    assert description["record"] == name
    assert vars(rebuild(description, None)) == vars(record)
    hints = get_type_hints(kind)
    for part in {part for field in fields(kind) for part in dataclasses_in(hints[field.name])}:
        assert stored_name(part)


def test_a_released_class_keeps_its_fields_and_new_ones_have_defaults(release):
    for name, stored in json.loads((release / "fields.json").read_text()).items():
        if name in RETIRED:
            continue
        kind = stored_class(name)
        own = () if issubclass(kind, Enum) else fields(kind)
        released = {FIELDS.get(name, {}).get(field, field) for field in stored or ()}
        assert released <= {field.name for field in own}, name
        assert released >= {field.name for field in own if field.default is field.default_factory is MISSING}, name
