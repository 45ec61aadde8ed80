"""Errors whose message is written for the person who has to act on it."""


class RecourseError(Exception):
    """Base of every expected failure. Trying again unchanged will not help."""


class InputError(RecourseError, ValueError):
    """A request, file or argument is wrong."""


class TooLargeError(InputError):
    """Input is past a stated limit."""


class NotFoundError(RecourseError):
    """A named source, course or model does not exist."""


class AuthenticationError(RecourseError):
    """A secret, token or link is missing, wrong or expired."""


class NotEnoughDataError(RecourseError):
    """There is too little data to train on."""
