"""Reading a form into a model, with an error in plain words for each field at fault."""

from typing import Annotated, TypeVar, get_origin

from flask import request
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from services.core.errors import FieldError, InputError
from services.core.language import N_, _
from services.events.values import web_address

# What to say for each of pydantic's types of error, whose own messages are for programmers.
_FAULTS = {
    "missing": N_("This must be filled in."),
    "too_short": N_("Choose at least one."),
    "string_too_long": N_("Write at most %(max_length)s characters."),
    "date_from_datetime_parsing": N_("Enter a date, such as 2025-01-31."),
    "datetime_from_date_parsing": N_("Enter a date and a time, such as 2025-01-31 14:30."),
    "float_parsing": N_("Enter a number."),
    "finite_number": N_("Enter a number."),
    "int_parsing": N_("Enter a whole number."),
    "greater_than_equal": N_("Enter a number that is at least %(ge)s."),
    "less_than_equal": N_("Enter a number that is at most %(le)s."),
    "zoneinfo_str": N_("Choose a time zone from the list."),
}
_OTHER_FAULT = N_("That is not one of the choices.")


def _check_address(address: str) -> str:
    # A file or the LMS can give an address with a space, which must not stop the form's other edits.
    if address in request.form.getlist("was_url") and address.lower().startswith(("http://", "https://")):
        return address
    if address and (not web_address(address) or len(address.split()) > 1):
        raise InputError(
            _("Enter a whole web address, which starts with https:// or http:// and has no spaces.")
        )
    return address


Name = Annotated[str, Field(max_length=300)]
RowId = Annotated[int, Field(ge=0, lt=2**63)]
Address = Annotated[str, Field(max_length=2000), AfterValidator(_check_address)]  # or blank


class Form(BaseModel):
    """A form's fields. A validator words its own fault by raising `InputError`."""

    model_config = ConfigDict(str_strip_whitespace=True)


Fields = TypeVar("Fields", bound=Form)


def read_form(model: type[Fields]) -> Fields:
    """Read the posted form into a model. A blank field counts as absent, so that its default applies.

    The fault of a field that is repeated is named with its place, as in "url.2".
    """
    lists = {name for name, field in model.model_fields.items() if get_origin(field.annotation) is list}
    single = {name: value.replace("\r\n", "\n") for name, value in request.form.items() if value}
    try:
        return model.model_validate(single | {name: request.form.getlist(name) for name in lists})
    except ValidationError as error:
        faults = {".".join(map(str, each["loc"])): _word_fault(each) for each in error.errors()}
        raise FieldError(faults) from None


def _word_fault(fault: ErrorDetails) -> str:
    details = fault.get("ctx", {})
    if isinstance(details.get("error"), InputError):
        return str(details["error"])
    return _(_FAULTS.get(fault["type"], _OTHER_FAULT), **details)
