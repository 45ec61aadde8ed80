"""Reading a form into a model, with errors that name the field."""

from typing import Annotated, TypeVar, get_origin

from flask import request
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from services.core.errors import InputError
from services.core.language import N_, _

Name = Annotated[str, Field(max_length=300)]
RowId = Annotated[int, Field(ge=0, lt=2**63)]

# What to say for each of pydantic's types of error, since its own messages are only in English.
_FAULTS = {
    "missing": N_("Check “%(field)s”: it must be filled in."),
    "too_short": N_("Check “%(field)s”: it must be filled in."),
    "string_too_long": N_("Check “%(field)s”: it is too long."),
    "string_pattern_mismatch": N_("Check “%(field)s”: it is not written in the form that this field takes."),
    "date_from_datetime_parsing": N_("Check “%(field)s”: it must be a date, such as 2025-01-31."),
    "float_parsing": N_("Check “%(field)s”: it must be a number."),
    "zoneinfo_str": N_("Check “%(field)s”: there is no such time zone."),
}
_OTHER_FAULT = N_("Check “%(field)s”: it is not one of the values that this field takes.")


class Form(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)


Fields = TypeVar("Fields", bound=Form)


def read_form(model: type[Fields]) -> Fields:
    """Read the posted form into a model. A blank field counts as absent, so that its default applies."""
    lists = {name for name, field in model.model_fields.items() if get_origin(field.annotation) is list}
    single = {name: value.replace("\r\n", "\n") for name, value in request.form.items() if value}
    try:
        return model.model_validate(single | {name: request.form.getlist(name) for name in lists})
    except ValidationError as error:
        faults = [_(_FAULTS.get(each["type"], _OTHER_FAULT), field=each["loc"][0]) for each in error.errors()]
        raise InputError(" ".join(faults)) from None
