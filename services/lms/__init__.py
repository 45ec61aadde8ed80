"""Calls out: LTI services, messages and webhooks. Each LMS has a folder, and `vendor_of` chooses it."""

from services.core.errors import InputError
from services.core.records import SourceKind
from services.lms.canvas import Canvas
from services.lms.moodle import Moodle
from services.lms.openedx import OpenEdx
from services.lms.plain import PlainVendor
from services.lms.vendor import Fetcher, Vendor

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


def fetcher_of(kind: str) -> Fetcher:
    """Return what reads a kind of source's API, or raise if nothing does."""
    if (fetcher := vendor_of(kind).fetcher) is None:
        able = " or ".join(name for name, vendor in VENDORS.items() if vendor.fetcher)
        raise InputError(
            f"Only a source of kind {able} is read with a token, and this one is of kind {kind}."
        )
    return fetcher
