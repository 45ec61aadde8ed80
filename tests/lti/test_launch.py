import time

import httpx
import jwt
import pytest

from services.flows.people import access
from services.store.database import snapshot
from services.store.lti import platforms
from tests.support.lms import CLAIM, INSTRUCTOR, LEARNER, ROSTER_CLAIM, Visit, key_pair

INSTITUTION = "http://purl.imsglobal.org/vocab/lis/v2/institution/person#"


def opened(service, response):
    """The role, course and person that a launch let in."""
    assert response.status_code == 303, response.text
    area, secret = httpx.URL(response.headers["Location"]).path.strip("/").split("/")
    role = {"teach": "teacher", "learn": "student"}[area]
    visitor = access.find_visitor(secret, role)
    [(key,)] = service.sql("SELECT key FROM people WHERE id = :id", id=visitor.person_id)
    return role, visitor.course.key, key


def assert_refused(service, response, reason):
    assert response.status_code in (400, 401, 404)
    assert reason in response.text
    assert service.sql("SELECT count(*) FROM page_links") == [(0,)]


def canvas_ids(user, uuid=None, **more):
    return {f"{CLAIM}custom": {"canvas_user_id": user, "canvas_user_uuid": uuid or f"uuid-{user}", **more}}


def test_an_instructor_gets_their_course_without_a_cookie(service, lms):
    lms.register()
    response = lms.launch()
    assert opened(service, response) == ("teacher", "2", "7")
    assert not service.http.cookies
    people = (
        "SELECT people.name, role, courses.name FROM people JOIN enrolments ON person_id = people.id, courses"
    )
    assert service.sql(people) == [("Tess Teacher", "teacher", "Databases")]


def test_the_login_may_be_posted_and_may_omit_the_client_id(service, lms):
    lms.register()
    response = service.http.post("/lti/login", data={"iss": lms.url, "login_hint": "a&b=c"})
    query = httpx.URL(response.headers["Location"]).params
    assert (query["client_id"], query["login_hint"], query["prompt"]) == ("tool", "a&b=c", "none")
    assert (query["response_mode"], query["response_type"], query["scope"]) == (
        "form_post",
        "id_token",
        "openid",
    )


def test_a_learner_gets_the_student_page_even_as_an_instructor_of_the_institution(service, lms):
    lms.register()
    lms.launch()
    response = lms.launch(user="8", roles=(LEARNER, f"{INSTITUTION}Instructor"))
    assert opened(service, response) == ("student", "2", "8")


def test_a_teacher_who_previews_as_a_student_stays_a_teacher(service, lms):
    lms.register()
    lms.launch()
    assert opened(service, lms.launch(roles=(LEARNER,), name="Tess Renamed"))[0] == "student"
    assert service.sql("SELECT role FROM enrolments") == [("teacher",)]


def test_a_student_does_not_create_a_course(service, lms):
    lms.register()
    assert_refused(service, lms.launch(roles=(LEARNER,)), "has not shared anything")
    assert service.sql("SELECT key FROM courses") == []


@pytest.mark.parametrize(
    ("visit", "reason"),
    [
        ({"claims": {"aud": "another-tool", "azp": "another-tool"}}, "another tool"),
        ({"claims": {"aud": ["tool", "another-tool"], "azp": "another-tool"}}, "another tool"),
        ({"claims": {"iss": "https://elsewhere.test"}}, "another LMS"),
        ({"seconds": -90}, "expired"),
        ({"roles": (f"{INSTITUTION}Instructor", f"{INSTITUTION}Administrator")}, "own instructors"),
        ({"roles": ("Instructor",)}, "own instructors"),
        ({"claims": {f"{CLAIM}roles": None}}, "own instructors"),
        ({"claims": {f"{CLAIM}deployment_id": "2"}}, "is not registered"),
        ({"claims": {f"{CLAIM}message_type": "LtiDeepLinkingRequest"}}, "resource link"),
        ({"claims": {f"{CLAIM}version": "1.1.0"}}, "resource link"),
        ({"claims": {f"{CLAIM}context": ["2"]}}, "inside a course"),
        ({"claims": {"sub": "nul\0"}}, "must name a user"),
    ],
)
def test_a_wrong_launch_is_refused(service, lms, visit, reason):
    lms.register()
    assert_refused(service, lms.launch(**visit), reason)
    assert service.sql("SELECT key FROM courses") == []


@pytest.mark.parametrize("visit", [{"seconds": -30}, {"claims": {"aud": ["tool", "another-tool"]}}])
def test_some_skew_and_a_list_of_audiences_are_accepted(service, lms, visit):
    lms.register()
    assert opened(service, lms.launch(**visit))[0] == "teacher"


def test_a_launch_cannot_be_replayed(service, lms):
    lms.register()
    form = lms.launch_form()
    assert service.http.post("/lti/launch", data=form).status_code == 303
    service.sql("DELETE FROM page_links")
    assert_refused(service, service.http.post("/lti/launch", data=form), "already used")
    old_nonce = form | {"state": lms.launch_form()["state"]}
    assert_refused(service, service.http.post("/lti/launch", data=old_nonce), "another login")


def test_a_login_expires(service, lms):
    lms.register()
    form = lms.launch_form()
    service.sql("UPDATE lti_logins SET expires_at = now()")
    assert_refused(service, service.http.post("/lti/launch", data=form), "has expired")


@pytest.mark.parametrize(
    ("key", "algorithm", "reason"),
    [("other", "RS256", "signature is not"), (None, "none", "not valid"), ("x" * 32, "HS256", "not valid")],
)
def test_a_token_that_the_platform_did_not_sign_is_refused(service, lms, key, algorithm, reason):
    lms.register()
    form = lms.launch_form()
    real = jwt.decode_complete(form["id_token"], options={"verify_signature": False})
    key = key_pair(key)[1] if algorithm == "RS256" else key
    form["id_token"] = jwt.encode(real["payload"], key, algorithm, headers={"kid": real["header"]["kid"]})
    assert_refused(service, service.http.post("/lti/launch", data=form), reason)


@pytest.mark.parametrize("token", ["", "a.b.c", "é\0", jwt.encode({"exp": time.time()}, "x" * 32)])
def test_a_malformed_token_is_refused(service, lms, token):
    lms.register()
    response = service.http.post("/lti/launch", data=lms.launch_form() | {"id_token": token})
    assert_refused(service, response, "did not open")


def test_refusals_keep_what_they_quote_as_text(service):
    response = service.http.get("/lti/login", params={"iss": "<script>alert(1)</script>", "login_hint": "7"})
    assert_refused(service, response, "&lt;script&gt;")
    assert_refused(service, service.http.post("/lti/launch", data={"error": "<b>"}), "(&lt;b&gt;)")
    assert_refused(service, service.http.get("/lti/login", params={"iss": "\0", "login_hint": "7"}), "needs")
    assert service.http.post("/lti/launch", data={"id_token": "x" * 2**20}).status_code == 413


def test_the_platforms_keys_are_cached_and_its_new_key_is_found(service, lms):
    lms.register()
    lms.launch()
    lms.launch()
    assert lms.calls.count("/mod/lti/certs.php") == 1
    lms.use_key("second")
    assert opened(service, lms.launch())[0] == "teacher"


def test_deployments_of_one_client_keep_their_sources_apart(service, lms):
    lms.register(source="north")
    lms.registration.set_deployment_id("2")
    lms.register(source="south")
    lms.launch()
    assert service.sql("SELECT sources.name FROM courses JOIN sources ON sources.id = source_id") == [
        ("south",)
    ]


def test_a_removed_platform_cannot_launch_or_frame(service, lms):
    lms.register("moodle", "--also", "https://apps.lms.test/learning/")
    [platform] = service.run("lti", "list")
    with snapshot() as db:
        assert platforms.frame_ancestors(db, platform["source_id"]) == [lms.url, "https://apps.lms.test"]
    service.run("lti", "remove", platform["id"])
    assert_refused(service, service.http.get(lms.login_url(Visit())), "is not registered")
    with snapshot() as db:
        assert platforms.frame_ancestors(db, platform["source_id"]) == []


def test_an_erased_student_does_not_come_back(service, lms):
    lms.register()
    lms.launch()
    service.sql("INSERT INTO erasures SELECT id, sha256('8') FROM sources")
    service.sql("DELETE FROM page_links")
    assert_refused(service, lms.launch(user="8", roles=(LEARNER,)), "erased")
    assert service.sql("SELECT key FROM people") == [("7",)]


def test_moodle_can_match_by_username(service, lms):
    lms.register("moodle", "--match-by", "username")
    response = lms.launch(claims={f"{CLAIM}ext": {"user_username": "tess"}})
    assert opened(service, response) == ("teacher", "2", "tess")


def test_canvas_matches_by_its_custom_fields(service, lms):
    lms.register("canvas")
    claims = canvas_ids("41") | {f"{CLAIM}context": {"id": "opaque"}}
    assert opened(service, lms.launch(user="opaque-tess", claims=claims)) == ("teacher", "2", "41")
    assert sorted(service.sql("SELECT alias FROM aliases")) == [
        ("lti:opaque-tess",),
        ("uuid-41",),
    ]


def test_custom_fields_that_a_canvas_teacher_sets_open_no_other_course_or_person(service, lms):
    lms.register("canvas")
    lms.launch(user="opaque-tess", claims=canvas_ids("41"))
    lms.launch(user="opaque-max", course="3", claims=canvas_ids("42"))
    forged = canvas_ids("41", canvas_course_id="2")
    assert opened(service, lms.launch(user="opaque-max", course="3", claims=forged)) == ("teacher", "3", "42")
    response = lms.launch(user="opaque-new", course="3", claims=forged)
    assert opened(service, response) == ("teacher", "3", "unmatched:opaque-new")
    lms.launch(user="opaque-max", course="3", claims=canvas_ids("42", "uuid-41"))
    owner = "SELECT key FROM people JOIN aliases ON person_id = id WHERE alias = 'uuid-41'"
    assert service.sql(owner) == [("41",)]


def test_canvas_must_name_the_course_itself(service, lms):
    lms.register("canvas")
    claims = canvas_ids("41", canvas_course_id="2") | {ROSTER_CLAIM: None}
    assert_refused(service, lms.launch(claims=claims), "which course")
    claims[f"{CLAIM}launch_presentation"] = {"return_url": f"{lms.url}/courses/5/external_content/success"}
    assert opened(service, lms.launch(claims=claims)) == ("teacher", "5", "41")


def test_canvas_fields_that_were_not_expanded_match_nobody(service, lms):
    lms.register("canvas")
    claims = canvas_ids("$Canvas.user.id", "$vnd.instructure.User.uuid")
    assert opened(service, lms.launch(user="opaque", claims=claims)) == ("teacher", "2", "unmatched:opaque")
    assert "cannot tell which student" in lms.launch(user="other", roles=(LEARNER,), claims=claims).text


def test_open_edx_matches_by_email(service, lms):
    lms.register("openedx", "--match-by", "email")
    course = "course-v1:Org+DB+2025"
    response = lms.launch(user="lti-uuid", course=course, claims={"email": "Tess@Uni.test"})
    assert opened(service, response) == ("teacher", course, "tess@uni.test")


def test_open_edx_matches_by_an_imported_alias(service, lms):
    lms.register("openedx")
    assert lms.launch(user="lti-tess", roles=(INSTRUCTOR,)).status_code == 303
    assert "cannot tell which student" in lms.launch(user="lti-ann", roles=(LEARNER,)).text
    service.import_rows("roster", [{"student": "xapi-ann", "alias": "lti-ann"}])
    assert opened(service, lms.launch(user="lti-ann", roles=(LEARNER,))) == ("student", "2", "xapi-ann")


def test_open_edxs_earlier_roles_open_the_pages_and_hold_on_the_roster(service, lms):
    lms.register("openedx", "--match-by", "email")
    lms.trust_tool_keys()
    staff = lms.launch(user="t", roles=(f"{INSTITUTION}Instructor",), claims={"email": "t@uni.test"})
    student = lms.launch(user="s", roles=(f"{INSTITUTION}Student",), claims={"email": "s@uni.test"})
    role = INSTRUCTOR.replace("Instructor", "Administrator")
    lms.members = [{"user_id": "t", "email": "t@uni.test", "roles": [role]}]
    assert service.run("lti", "roster", "--source", "lms", "--course", "2")["members"] == 1
    assert [opened(service, each)[0] for each in (staff, student)] == ["teacher", "student"]


def test_an_open_edx_role_in_the_course_outranks_one_in_the_institution(service, lms):
    lms.register("openedx", "--match-by", "email")
    lms.launch(user="t", claims={"email": "t@uni.test"})
    both = lms.launch(user="s", roles=(f"{INSTITUTION}Instructor", LEARNER), claims={"email": "s@uni.test"})
    assert opened(service, both)[0] == "student"
