"""Open edX, which has no inbox that a tool can write to."""

from services.lms.openedx.lti import OpenEdxLti
from services.lms.plain import PlainVendor


class OpenEdx(PlainVendor):
    name = "Open edX"
    lti = OpenEdxLti()
