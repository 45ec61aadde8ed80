"""What every LMS's folder must give."""

import json
from dataclasses import fields

import pytest

from services.cli.inbound import Kind
from services.core.errors import TooLargeError
from services.core.lti import MatchBy, Platform, Registration
from services.core.records import SourceKind
from services.lms import vendor_of
from services.lms.http import CallError, origin
from services.lms.lti.claims import CLAIM, ROSTER_CLAIM, read_launch, read_member
from services.lms.messaging import check_message
from services.lms.plain import COURSE_ROLE, TEST_USER

SITE = "https://lms.example.edu"
every_kind = pytest.mark.parametrize("kind", SourceKind)
kinds_with_inbox = pytest.mark.parametrize("kind", [k for k in SourceKind if vendor_of(k).sends_messages])


def platform_of(kind):
    return Platform(SITE, "client", "1", SITE, SITE, SITE, 1, 1, "source", kind, [SITE], MatchBy.EMAIL)


@pytest.mark.parametrize(
    ("kind", "name", "sends_messages"),
    [
        ("moodle", "Moodle", True),
        ("canvas", "Canvas", True),
        ("openedx", "Open edX", False),
        ("xapi", "LMS", False),
        ("caliper", "LMS", False),
    ],
)
def test_a_stored_kind_finds_its_vendor(kind, name, sends_messages):
    assert (vendor_of(kind).name, vendor_of(kind).sends_messages) == (name, sends_messages)


def test_each_export_can_be_imported_and_has_one_owner():
    exports = [export for kind in SourceKind for export in vendor_of(kind).export_kinds]
    assert len(exports) == len(set(exports))
    assert set(exports) <= set(Kind)


@every_kind
def test_usual_addresses_are_fields_of_a_registration_on_the_site(kind):
    addresses = vendor_of(kind).lti.usual_addresses(SITE)
    assert addresses.keys() <= {field.name for field in fields(Registration)}
    assert all(origin(url) == SITE for name, url in addresses.items() if name != "issuer")


@every_kind
def test_a_tool_configuration_is_json(kind):
    configuration = vendor_of(kind).lti.tool_configuration(f"{SITE}/launch", needs_email=True)
    assert json.loads(json.dumps(configuration)) == configuration


@every_kind
@pytest.mark.parametrize(
    ("roles", "expected"),
    [
        ([f"{COURSE_ROLE}Instructor"], "teacher"),
        ([f"{COURSE_ROLE}Learner"], "student"),
        ([f"{COURSE_ROLE}Learner", TEST_USER], "other"),
        ([f"{COURSE_ROLE}Mentor", 7, {}], "other"),
        ([], "other"),
    ],
)
def test_a_launch_and_a_roster_agree_on_a_person(kind, roles, expected):
    platform, dialect = platform_of(kind), vendor_of(kind).lti
    person = {"name": "Ada", "email": "Ada@example.edu"}
    claims = person | {
        "sub": "5",
        f"{CLAIM}message_type": "LtiResourceLinkRequest",
        f"{CLAIM}version": "1.3.0",
        f"{CLAIM}context": {"id": "7"},
        f"{CLAIM}resource_link": {"id": "3"},
        f"{CLAIM}roles": roles,
        ROSTER_CLAIM: {"context_memberships_url": f"{SITE}/api/lti/courses/7/names_and_roles"},
    }
    launch = read_launch(platform, dialect, claims)
    assert (launch.course, launch.participant.key, launch.participant.role) == (
        "7",
        "ada@example.edu",
        expected,
    )
    assert read_member(platform, dialect, person | {"user_id": "5", "roles": roles}) == launch.participant


@every_kind
def test_a_person_without_custom_fields_is_given_no_invented_id(kind):
    assert vendor_of(kind).lti.person_ids("5", {}) in [("5", ()), (None, ())]


@kinds_with_inbox
def test_a_message_may_fill_the_limit_but_not_pass_it(kind):
    vendor = vendor_of(kind)
    room = vendor.messenger.max_bytes - len(vendor.messenger.body("Hello", "").encode())
    check_message(vendor, "Hello", "a" * room)
    with pytest.raises(TooLargeError, match=f"too long for {vendor.name}"):
        check_message(vendor, "Hello", "a" * (room + 1))


@kinds_with_inbox
@pytest.mark.parametrize("link_id", [None, "3", "not-a-number"])
def test_a_course_link_stays_on_the_site(kind, link_id):
    assert vendor_of(kind).messenger.course_url(SITE, "7", link_id).startswith(f"{SITE}/")


def test_an_lms_without_an_inbox_refuses_messages():
    with pytest.raises(CallError, match="cannot send messages"):
        check_message(vendor_of(SourceKind.OPENEDX), "Hello", "Text")
