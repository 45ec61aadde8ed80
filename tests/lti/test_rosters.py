import pytest

from services.core.errors import RecourseError
from services.flows import course_settings
from services.flows.lti import rosters
from services.flows.upkeep import lms_schedule
from services.store.database import snapshot
from tests.support.inbound import deliver, outcome_result
from tests.support.lms import CLAIM, INSTRUCTOR, LEARNER, ROSTER_CLAIM, running_lms


def learners(*ids):
    return [{"user_id": each, "roles": ["Learner"], "name": f"Student {each}"} for each in ids]


def canvas_member(user, with_ids):
    custom = {"canvas_user_id": user, "canvas_user_uuid": f"uuid-{user}"}
    member = {"user_id": f"opaque-{user}", "roles": [LEARNER], "status": "Active"}
    return member | ({"message": [{f"{CLAIM}custom": custom}]} if with_ids else {})


def start(lms, kind="moodle"):
    source = lms.register(kind)
    lms.trust_tool_keys()
    assert lms.launch().status_code == 303
    return source


def sync(service):
    return service.run("lti", "roster", "--source", "lms", "--course", "2")


def present(service, role="student"):
    statement = "SELECT key FROM people JOIN enrolments ON person_id = people.id"
    return {key for (key,) in service.sql(f"{statement} WHERE role = :role AND left_at IS NULL", role=role)}


def problem():
    with snapshot() as db:
        return rosters.roster_problem(db, course_settings.get_course("lms", "2"))


def test_a_launch_fetches_every_page_with_one_token(service, lms):
    lms.members = [
        *learners("8", "9"),
        {"user_id": 10, "roles": [LEARNER], "given_name": "Ann\0", "family_name": "Lee"},
        {"user_id": "11", "roles": ["Instructor"]},
        {"user_id": "12", "roles": ["Mentor"]},
        {"user_id": "13", "roles": ["Learner"], "status": "Inactive"},
        "not a member",
    ]
    start(lms)
    service.settle()
    assert (present(service), present(service, "teacher")) == ({"8", "9", "10"}, {"7", "11"})
    assert service.sql("SELECT name FROM people WHERE key = '10'") == [("Ann Lee",)]
    lms.launch()
    service.settle()
    assert (lms.calls.count("/mod/lti/token.php"), lms.calls.count("/api/lti/courses/2/names_and_roles")) == (
        1,
        4,
    )


def test_moodles_non_editing_teacher_stays_one_until_they_launch_as_a_learner(service, lms):
    lms.members = learners("7", "8")
    start(lms)
    sync(service)
    assert present(service, "teacher") == {"7"}
    lms.launch(roles=(LEARNER,))
    sync(service)
    assert present(service) == {"7", "8"}


def test_a_demoted_teacher_loses_their_link_without_coming_back(service, lms):
    lms.members = [*learners("8"), {"user_id": "7", "roles": ["Instructor"]}]
    start(lms)
    pages = lms.launch().headers["Location"]
    service.settle()
    lms.members = learners("7", "8")
    service.sql("UPDATE lti_courses SET roster_tried_at = now() - interval '11 min'")
    assert service.http.get(pages).status_code == 200
    lms_schedule.schedule()
    service.settle()
    assert service.http.get(pages).status_code == 403


def test_a_teacher_whom_the_roster_cannot_confirm_keeps_a_link_for_an_hour(service, lms):
    lms.members = learners("7", "8")
    start(lms)
    service.settle()
    left = "SELECT expires_at - now() BETWEEN interval '59 min' AND interval '1 h' FROM page_links"
    assert service.sql(left) == [(True,)]


def test_students_leave_and_return_with_the_roster_and_imported_dates_stand(service, lms):
    start(lms)
    service.import_rows(
        "roster", [{"student": "10", "left": "2025-01-01"}, {"student": "imported", "left": ""}]
    )
    lms.members = learners("8", "9", "10")
    sync(service)
    lms.members = learners("8", "10")
    assert sync(service)["left"] == 1
    dates = service.sql("SELECT left_at FROM enrolments ORDER BY id")
    assert sync(service)["left"] == 0
    assert (present(service), service.sql("SELECT left_at FROM enrolments ORDER BY id")) == (
        {"8", "imported"},
        dates,
    )
    lms.members = learners("8", "9", "10")
    sync(service)
    assert present(service) == {"8", "9", "imported"}


def test_nobody_leaves_because_the_course_was_closed(service, lms):
    start(lms)
    lms.members = learners("8", "9")
    sync(service)
    lms.members = [{"user_id": "7", "roles": [INSTRUCTOR]}]
    sync(service)
    service.import_rows("course", [{"start": "2020-01-06", "end": "2020-06-01"}])
    lms.members = learners("8")
    sync(service)
    assert present(service) == {"8", "9"}


def test_a_failure_on_a_later_page_changes_nothing_and_is_tried_again(service, lms):
    start(lms)
    lms.members = learners("8", "9", "10")
    service.settle()
    lms.members, lms.mishaps = learners("8", "9", "11"), [None, ("", 503)]
    service.sql("UPDATE lti_courses SET roster_tried_at = now() - interval '25 hours'")
    lms_schedule.schedule()
    service.settle()
    assert (present(service), "HTTP 503" in problem()) == ({"8", "9", "10"}, True)
    service.sql("UPDATE lti_courses SET roster_tried_at = now() - interval '61 minutes'")
    lms_schedule.schedule()
    service.settle()
    assert (present(service), problem()) == ({"8", "9", "11"}, None)


def test_a_course_that_nobody_opens_is_not_fetched(service, lms):
    start(lms)
    service.settle()
    service.sql("UPDATE lti_courses SET roster_tried_at = '2020-01-01', launched_at = '2020-01-01'")
    lms_schedule.schedule()
    assert service.run("status")["pending_jobs"] == 0


def test_paging_neither_leaves_the_site_nor_loops(service, lms):
    start(lms)
    with running_lms(service) as other:
        lms.mishaps = [None, ({"members": []}, {"Link": f'<{other.url}/more>; rel="next"'})]
        with pytest.raises(RecourseError, match="another site"):
            sync(service)
        assert other.calls == []
    lms.mishaps = [({"members": []}, {"Link": '<names_and_roles>; rel="next"'})]
    with pytest.raises(RecourseError, match="repeat"):
        sync(service)


def test_a_roster_on_a_site_that_no_operator_named_is_not_fetched(service, lms):
    start(lms)
    with running_lms(service) as other:
        lms.launch(claims={ROSTER_CLAIM: {"context_memberships_url": f"{other.url}/members"}})
        service.settle()
    assert (other.calls, "has not registered" in problem()) == ([], True)


def test_canvas_results_join_the_student_whom_the_roster_names(service, lms):
    source = start(lms, "canvas")
    deliver(service, source, outcome_result(0, False, user="uuid-8"))
    lms.members = [canvas_member(user, with_ids=False) for user in ("8", "9", "10")]
    lms.members_of_link = [canvas_member(user, with_ids=True) for user in ("8", "9", "10")]
    assert sync(service) == {"members": 3, "unmatched": 0, "left": 0}
    answered = (
        "SELECT key FROM answers JOIN enrolments e ON e.id = enrolment_id JOIN people p ON p.id = person_id"
    )
    assert service.sql(answered) == [("8",)]
    # The link may later be open to only some of the class.
    lms.members_of_link = []
    assert sync(service) == {"members": 3, "unmatched": 0, "left": 0}


@pytest.mark.parametrize("same_ids", [False, True])
def test_canvas_members_with_no_id_of_their_own_are_counted_and_not_invented(service, lms, same_ids):
    start(lms, "canvas")
    lms.members = [canvas_member(user, with_ids=False) for user in ("8", "9")]
    if same_ids:
        lms.members_of_link = [canvas_member("8", with_ids=True) | member for member in lms.members]
    assert sync(service)["unmatched"] == 2
    assert (present(service), "2 of the LMS's students" in problem()) == (set(), True)
