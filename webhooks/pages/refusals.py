"""Showing a refused form again, with what was typed and each error beside its field."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import wraps
from inspect import signature
from typing import Any

from flask import g, request
from markupsafe import Markup
from werkzeug.datastructures import MultiDict

from services.core.errors import FieldError, InputError

View = Callable[..., Any]


@dataclass(frozen=True)
class FormState:
    """What a template needs to draw one form. It is false unless that form has just been refused."""

    typed: MultiDict[str, str] | None = None
    faults: Mapping[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return self.typed is not None

    def value(self, name: str, stored: object = None) -> object:
        """Return what was typed in a field, or else its stored value. "url.2" is the third `url`."""
        if self.typed is None:
            return "" if stored is None else stored
        field_name, _, place = name.partition(".")
        return dict(enumerate(self.typed.getlist(field_name))).get(int(place or 0), "")

    def is_ticked(self, name: str, value: object, stored: bool = False) -> bool:
        """Say whether a box, a radio button or an option is chosen."""
        return stored if self.typed is None else str(value) in self.typed.getlist(name)

    def marks(self, name: str) -> Markup:
        """Return the attributes of a field at fault. The first such field takes the focus."""
        if name not in self.faults:
            return Markup()
        return Markup(' aria-invalid="true" aria-describedby="fault-{}" autofocus').format(name)

    def fault(self, name: str) -> Markup:
        if name not in self.faults:
            return Markup()
        return Markup('<span class="fault" id="fault-{}">{}</span>').format(name, self.faults[name])


def refused_on(page: View, kind: type[InputError] = InputError) -> Callable[[View], View]:
    """Decorate a form's handler, so that an error of this kind shows `page` again and not an error page."""

    def decorate(handler: View) -> View:
        @wraps(handler)
        def handle(**address: Any) -> Any:
            try:
                return handler(**address)
            except kind as error:
                g.refusal = error
                return page(
                    **{name: address[name] for name in address.keys() & signature(page).parameters}
                ), 400

        return handle

    return decorate


def form_state(endpoint: str, **address: object) -> FormState:
    """Return the state of the form that posts to an endpoint, which is named as for `url_for`."""
    wanted = f"{request.blueprint}{endpoint}" if endpoint.startswith(".") else endpoint
    is_posted = wanted == request.endpoint and address.items() <= (request.view_args or {}).items()
    if not ("refusal" in g and is_posted):
        return FormState()
    return FormState(request.form, g.refusal.faults if isinstance(g.refusal, FieldError) else {})
