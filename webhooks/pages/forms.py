"""Reading a form into a model, with errors that name the field."""

from typing import Annotated, TypeVar, get_origin

from flask import request
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from services.core.errors import InputError

Name = Annotated[str, Field(max_length=300)]
RowId = Annotated[int, Field(ge=0, lt=2**63)]


class Form(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)


Fields = TypeVar("Fields", bound=Form)


def read_form(model: type[Fields]) -> Fields:
    """A blank field counts as absent, so that its default applies."""
    lists = {name for name, field in model.model_fields.items() if get_origin(field.annotation) is list}
    single = {name: value.replace("\r\n", "\n") for name, value in request.form.items() if value}
    try:
        return model.model_validate(single | {name: request.form.getlist(name) for name in lists})
    except ValidationError as error:
        raise InputError(
            " ".join(f"Check “{fault['loc'][0]}”: {fault['msg']}." for fault in error.errors())
        ) from None
