"""Calls out: LTI services, messages and webhooks. Each LMS has a folder, and `vendor_of` chooses it."""

from services.core.records import SourceKind
from services.lms.canvas import Canvas
from services.lms.moodle import Moodle
from services.lms.openedx import OpenEdx
from services.lms.plain import PlainVendor
from services.lms.vendor import Vendor

VENDORS: dict[SourceKind, Vendor] = {
    SourceKind.MOODLE: Moodle(),
    SourceKind.OPENEDX: OpenEdx(),
    SourceKind.CANVAS: Canvas(),
    SourceKind.XAPI: PlainVendor(),
    SourceKind.CALIPER: PlainVendor(),
}


def vendor_of(kind: str) -> Vendor:
    """Return the LMS behind a kind of source."""
    return VENDORS[SourceKind(kind)]
