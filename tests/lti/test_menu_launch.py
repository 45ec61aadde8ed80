"""Launches from the course's menu, through our Moodle plugin."""

import time

import jwt
import pytest

from tests.lti.plugin_site import ADA, TESS, is_open, member, open_launch


def standing(service, key):
    statement = "SELECT role, left_at IS NOT NULL FROM enrolments JOIN people p ON p.id = person_id"
    return service.sql(f"{statement} WHERE key = :key", key=key)[0]


def test_each_role_gets_its_pages_for_as_long_as_after_an_lti_launch(service, site):
    site.send_course()
    teacher, student = site.launch(), site.launch(ADA)
    assert (teacher.status, student.status) == (200, 200)
    assert "/teach/" in teacher.url and "/learn/" in student.url
    hours = "SELECT role, round(date_part('epoch', expires_at - now()) / 3600) FROM page_links ORDER BY 1"
    assert service.sql(hours) == [("student", 2), ("teacher", 8)]
    assert not service.http.cookies


@pytest.mark.parametrize(
    ("user", "role", "area"), [(TESS, "teacher", "/teach/"), (ADA, "student", "/learn/")]
)
def test_a_launch_before_the_course_has_arrived_says_so_and_opens(service, site, user, role, area):
    notice = site.launch(user)
    assert "Recourse is reading this course" in notice.text
    assert notice.response.headers["Cache-Control"] == "no-store"
    page = notice.follow("Open Recourse")
    assert page.status == 200 and area in page.url
    assert standing(service, user) == (role, False)
    site.send_course()
    assert is_open(page)
    assert service.sql("SELECT DISTINCT date_part('epoch', joined_at) FROM enrolments") == [(1_700_000_000,)]


@pytest.mark.parametrize(
    ("change", "expected"),
    [({}, ("student", False)), ({"teaches": True, "left": 1_750_000_000}, ("teacher", True))],
)
def test_the_plugins_later_word_overrules_a_launch_and_closes_its_pages(service, site, change, expected):
    page = site.launch().follow("Open Recourse")
    site.post(member(TESS, **change))
    assert standing(service, TESS) == expected
    assert not is_open(page)


def test_a_change_of_role_counts_at_the_launch_before_its_snapshot_comes(service, site):
    site.send_course()
    later = int(time.time()) + 2
    earlier_page = site.launch()
    assert "/learn/" in site.launch(role="student", iat=later).url
    assert not is_open(earlier_page)
    assert "/teach/" in site.launch(ADA, role="teacher", iat=later).url
    assert (standing(service, TESS), standing(service, ADA)) == (("student", False), ("teacher", False))


def test_a_demoted_teacher_loses_their_pages_though_a_roster_still_lists_them(service, site):
    site.send_course()
    service.import_rows("roster", [{"student": TESS, "role": "teacher"}])
    page = site.launch()
    site.launch(role="student")
    assert not is_open(page)


def test_an_erased_person_is_refused_and_does_not_come_back(service, site):
    site.send_course()
    service.run("privacy", "erase", "--source", "lms", "--student", ADA, "--yes")
    assert "were erased" in site.launch(ADA).text
    assert service.sql("SELECT key FROM people WHERE key = :key", key=ADA) == []


def test_a_teacher_can_link_an_earlier_run_that_they_have_launched(site):
    site.send_course("1")
    site.send_course()
    assert "Course 1" not in site.launch().follow("Set-up").text
    site.launch(course="1")
    assert "Course 1" in site.launch().follow("Set-up").text


def test_a_token_works_once(service, site):
    token = site.token()
    assert open_launch(service, token).status == 200
    assert "already used" in open_launch(service, token).text
    assert service.sql("SELECT count(*) FROM page_links") == [(1,)]


def test_bad_launches_are_refused_with_their_reason(service, site):
    now = int(time.time())
    claims = jwt.decode(site.token(), options={"verify_signature": False})
    refusals = {
        site.token(secret="another"): "does not know the key",
        site.token(aud="recourse-note"): "another tool",
        site.token(iss="http://127.0.0.1"): "another Moodle",
        site.token(exp=now - 150): "has expired",
        site.token(iat=now + 600): "in the future",
        site.token(role="admin"): "not valid",
        site.token(course="\0"): "not valid",
        site.token(exp=10**30): "not valid",
        jwt.encode(claims, None, "none"): "not valid",
        "nonsense": "not valid",
    } | {site.token(**{name: None}): "not valid" for name in ("exp", "iat", "jti", "sub", "course", "role")}
    for token, reason in refusals.items():
        page = open_launch(service, token)
        assert page.status == 401 and "Recourse did not open" in page.text and reason in page.text
    service.add_source("canvas", "canvas")
    service.add_source("other")
    statuses = [open_launch(service, site.token(), name).status for name in ("canvas", "%00", "other")]
    assert statuses == [404, 404, 401]
    assert "menu" in service.http.get("/moodle/lms/launch").text
    assert service.sql("SELECT 1 FROM page_links UNION SELECT 1 FROM courses") == []


def test_the_clocks_may_differ_a_little(site):
    now = int(time.time())
    assert site.launch(iat=now + 60).status == site.launch(iat=now - 180, exp=now - 60).status == 200


def test_a_key_launches_for_as_long_as_its_secret_works(service, site):
    old, site.secret = site.secret, service.run("source", "rotate", "lms")["secret"]
    assert site.launch(secret=old).status == 200
    site.post()
    assert site.launch(secret=old).status == site.launch().status == 200
    service.sql("UPDATE source_secrets SET expires_at = now() WHERE expires_at IS NOT NULL")
    assert (site.launch(secret=old).status, site.launch().status) == (401, 200)
