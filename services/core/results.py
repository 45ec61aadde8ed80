"""Who counts as having failed a finished course."""

from collections.abc import Collection


def has_failed(result: str | None, *, left: bool, reported: Collection[str | None]) -> bool | None:
    """Say whether a student failed or withdrew, or None if that is unknown.

    `reported` holds the different results that the course's students have. Moodle may report passes
    alone, so where some passed and nobody is said to have failed, a student with no result failed.
    """
    if result is not None:
        return result != "pass"
    only_passes = "pass" in reported and "fail" not in reported
    return True if left or only_passes else None
