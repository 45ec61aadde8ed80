"""What a launch does not open."""

import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from services.local import moodle
from tests.support.inbound import at
from tests.support.lms import CLAIM, LEARNER, ROSTER_CLAIM

JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.sampled_from(["", "\0", "\ud800", "x" * 3000, "http://[", "2"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["id", "title", "canvas_user_id", "context_memberships_url"]), inner
        )
    ),
    max_leaves=3,
)
LTI_CLAIMS = ("context", "custom", "deployment_id", "ext", "launch_presentation", "resource_link", "roles")
CLAIMS = ["aud", "azp", "iss", "sub", "name", "nbf", ROSTER_CLAIM, *(CLAIM + name for name in LTI_CLAIMS)]


@pytest.fixture
def plans(service, lms):
    """Student 8 has a plan in course 2, and student 9 in course 3: each one's enrolment and plan."""
    source = lms.register()
    lms.add_messenger()
    wrong = [
        moodle.answered(course, student, n, False, at(n))
        for course, student in ((2, 8), (3, 9))
        for n in (1, 2, 3)
    ]
    service.post(source, wrong).raise_for_status()
    service.settle()
    lms.trust_tool_keys()
    return service.sql(
        """SELECT e.id, plans.id FROM plans JOIN enrolments e ON e.id = enrolment_id
           JOIN people ON people.id = person_id ORDER BY key"""
    )


def note(student):
    return {"key": "form-1", "to": student, "subject": "Joins", "text": "Try these."}


def test_an_instructor_cannot_use_another_courses_ids(service, lms, plans):
    home = lms.launch().headers["Location"]
    (ours, our_plan), (theirs, their_plan) = plans
    share = re.search(r'href="([^"]+/share)"', service.http.get(home).text)[1]
    student = share.removesuffix(f"/{ours}/plans/{our_plan}/share")
    assert service.http.get(share).status_code == service.http.get(f"{student}/{ours}").status_code == 200
    assert service.http.get(f"{student}/{theirs}").status_code == 404
    for plan in (f"{student}/{theirs}/plans/{their_plan}", f"{student}/{ours}/plans/{their_plan}"):
        assert service.http.get(f"{plan}/share").status_code == 404
        assert service.http.post(f"{plan}/verdict", data={"verdict": "done"}).status_code == 404
    assert service.http.post(f"{home}send", data=note(theirs)).status_code == 404
    service.settle()
    assert (lms.messages, service.sql("SELECT action FROM plan_actions")) == ([], [])


def test_a_forged_form_sends_nothing(service, lms, plans):
    home, form = lms.launch().headers["Location"], note(plans[0][0])
    as_student = lms.launch(user="8", roles=(LEARNER,)).headers["Location"].replace("/learn/", "/teach/")
    forgeries = [
        (home, {"Origin": lms.url, "Sec-Fetch-Site": "cross-site"}),
        (home, {"Origin": lms.url}),
        (as_student, {}),
        ("/teach/guess/", {}),
    ]
    for address, headers in forgeries:
        assert service.http.post(f"{address}send", data=form, headers=headers).status_code == 403
    service.settle()
    assert lms.messages == []
    service.http.post(f"{home}send", data=form, headers={"Sec-Fetch-Site": "same-origin"})
    service.settle()
    assert len(lms.messages) == 1


@pytest.mark.parametrize("kind", ["moodle", "canvas"])
def test_no_odd_claim_crashes_a_launch(lms, kind):
    lms.register(kind)

    @settings(max_examples=30, suppress_health_check=[HealthCheck.too_slow])
    @given(st.sampled_from(CLAIMS), JSON)
    def launch(claim, value):
        if claim != "iss" or isinstance(value, str):  # the platform's own library signs no other
            assert lms.launch(claims={claim: value}).status_code < 500

    launch()
