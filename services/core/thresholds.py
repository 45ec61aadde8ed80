"""The range of a threshold on a probability."""

from services.core.errors import InputError
from services.core.language import _

COURSE_LIMITS = (0.05, 0.95)
"""The lowest and highest mastery threshold of a course."""


def check_threshold(threshold: float, limits: tuple[float, float] = (0, 1)) -> None:
    """Refuse a threshold outside `limits`. The limits themselves are allowed, except 0 and 1."""
    lowest, highest = limits
    if not (0 < threshold < 1 and lowest <= threshold <= highest):
        raise InputError(
            _(
                "The threshold must lie between %(lowest)s and %(highest)s, not %(threshold)s.",
                lowest=lowest,
                highest=highest,
                threshold=threshold,
            )
        )
