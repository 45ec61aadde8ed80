"""Errors whose message is written for the person who has to act on it."""

from collections.abc import Mapping


class RecourseError(Exception):
    """Base of every expected failure. Trying again unchanged will not help."""


class InputError(RecourseError, ValueError):
    """A request, file or argument is wrong."""


class FieldError(InputError):
    """What was typed in a form is wrong. `faults` says why, by the name of each field at fault."""

    def __init__(self, faults: Mapping[str, str]) -> None:
        super().__init__(" ".join(dict.fromkeys(faults.values())))
        self.faults = faults


class TooLargeError(InputError):
    """Input is past a stated limit."""


class DamagedModelError(InputError):
    """A stored model is not what was saved."""


class NotFoundError(RecourseError):
    """A named source, course or model does not exist."""


class AuthenticationError(RecourseError):
    """A secret, token or link is missing, wrong or expired."""


class NotEnoughDataError(RecourseError):
    """There is too little data to train on."""
