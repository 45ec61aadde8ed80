"""The form in which records are stored and fingerprinted."""

from dataclasses import MISSING, fields, is_dataclass
from datetime import date
from functools import cache
from typing import Any


def facts_of(value: Any) -> Any:
    """Turn a record into plain values for JSON, without fields that hold their default or are not compared.

    So a new field with a default changes no fingerprint.
    """
    if isinstance(value, tuple):
        return [facts_of(item) for item in value]
    if isinstance(value, date):
        return value.isoformat()
    if not is_dataclass(value):
        return value
    return {
        name: facts_of(own)
        for name, default in _defaults(value.__class__).items()
        if (own := getattr(value, name)) != default
    }


@cache
def _defaults(record_type: Any) -> dict[str, Any]:
    return {
        field.name: field.default if field.default_factory is MISSING else field.default_factory()
        for field in fields(record_type)
        if field.compare
    }
