"""Taking one step of a path: from a value to one of the fields or items that it is shown with."""

from collections.abc import Callable, Iterable
from typing import Any

from debugserver.inspection.values.keys import MAX_ITEMS, entries, find_key
from debugserver.protocol.paths import Step
from tecs.introspect import MISSING, Kind, Models

INDEXED = (Kind.SEQUENCE, Kind.ARRAY)


def child(models: Models, value: object, step: Step) -> Any:
    """The field or item that a step leads to, or `MISSING`."""
    return getter(models, type(value), step)(value)


def descend(models: Models, value: object, steps: Iterable[Step]) -> Any:
    for step in steps:
        value = child(models, value, step)
    return value


def getter(models: Models, cls: type, step: Step) -> Callable[[Any], Any]:
    """The function that takes one step from any instance of a class."""
    model = models.of(cls)
    if model.kind is Kind.RECORD if isinstance(step, str) else model.kind in INDEXED:
        return lambda value: model.get(value, step)
    if model.kind is Kind.MAPPING:
        return lambda value: model.get(value, find_key(models, value, step))
    if model.kind is Kind.CODED:
        return lambda value: child(models, opened(models, value), step)
    return lambda value: MISSING


def opened(models: Models, value: object) -> Any:
    """What stands for a value: its encoded form if it has a codec. That is `MISSING` if the codec fails."""
    try:
        model, form = models.open(value)
    except Exception:
        return MISSING
    return MISSING if model.kind is Kind.OPAQUE and models.of(type(form)).kind is Kind.CODED else form


def members(models: Models, value: object) -> dict[str, Any]:
    """A value's fields by name. A dict's keys are data, so only an encoded form's count as fields."""
    form = opened(models, value)
    model = models.of(type(form))
    if model.kind is Kind.RECORD:
        return model.fields(form)
    return entries(models, form, MAX_ITEMS) if model.kind is Kind.MAPPING and form is not value else {}
