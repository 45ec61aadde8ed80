"""What is fetched from Canvas: the class, its results, and which quizzes each student can take."""

from services.core.settings import settings
from services.flows import course_settings
from services.flows.upkeep import retention
from services.store.database import snapshot
from services.store.inbound import snapshots
from tests.support.canvas_course import SHARD, ago
from tests.support.canvas_site import ADA, BO, key_of

FOREIGN = SHARD + 10**13 + ADA


def members(service, columns):
    rows = service.sql(f"SELECT key, {columns} FROM enrolments JOIN people p ON p.id = person_id")
    return {int(key): tuple(own) for key, *own in rows}


def test_a_question_is_set_only_where_the_student_can_take_it(canvas_site):
    course, quizzes = canvas_site.course, {}

    def add(name, **settings):
        [question] = course.add_bank(name, 1)
        quizzes[name] = course.add_quiz(name, [question], **settings), key_of(question)
        return quizzes[name][0]

    def open_to(student):
        reach = canvas_site.reach(student)
        return {name for name, (_, question) in quizzes.items() if question in reach}

    past, soon = ago(days=1), ago(days=-1)
    plain = add("plain")
    add("unpublished", published=False)
    add("locked", assignment={"lock_at": past})
    add("not yet", assignment={"unlock_at": soon})
    add("with a code", has_access_code=True)
    add("extended", assignment={"lock_at": past, "overrides": [{"student_ids": [ADA], "lock_at": None}]})
    add("closed on Friday", assignment={"overrides": [{"course_section_id": 12, "lock_at": past}]})
    add(
        "Friday only",
        assignment={"only_visible_to_overrides": True, "overrides": [{"course_section_id": 12}]},
    )
    course.add_module("Hidden", add("in a hidden module"), published=False)
    course.add_module("Later", add("in a later module"), unlock_at=soon)
    course.add_module("Gated", gated := add("behind a module"), prerequisite_module_ids=[1])
    twice, exam = add("two tries", allowed_attempts=2), add("exam", allowed_attempts=1)
    for quiz, student in ((gated, BO), (twice, ADA), (twice, BO), (twice, BO)):
        course.take(quiz, student, [False], at=past)
    canvas_site.connect()
    assert open_to(ADA) == {"plain", "extended", "closed on Friday", "two tries"}
    assert open_to(BO) == {"plain", "Friday only", "behind a module"}

    plain.assignment["lock_at"] = ago(seconds=5)
    course.take(twice, ADA, [False])
    course.take(exam, ADA, [False])
    canvas_site.poll()
    assert open_to(ADA) == {"extended", "closed on Friday"}


def test_a_groups_own_dates_hold_for_its_present_members(canvas_site, canvas):
    [question] = canvas.course.add_bank("Halves", 1)
    closed_for_group = {"overrides": [{"group_id": 5, "lock_at": ago(days=1)}]}
    canvas.course.add_quiz("Week 1", [question], assignment=closed_for_group)

    def who_can_take_it():
        return [student for student in (ADA, BO) if key_of(question) in canvas_site.reach(student)]

    canvas.groups[5] = [ADA]
    canvas_site.connect()
    assert who_can_take_it() == [BO]
    canvas.groups[5] = [BO]
    canvas_site.poll()
    assert who_can_take_it() == [ADA]
    canvas.forbidden = ["/groups/5/users"]
    canvas_site.poll()
    assert "Groups - view all student groups" in canvas_site.problems()


def test_work_that_a_student_need_not_do_is_never_missing_or_asked_for(canvas_site, service):
    course, monday = canvas_site.course, range(100, 120)
    course.record |= {"start_at": ago(days=30), "end_at": ago(days=-60)}
    for_monday = {"only_visible_to_overrides": True, "overrides": [{"course_section_id": 11}]}
    first, second, _, _ = (
        course.add_quiz(name, course.add_bank(name, 2), assignment={"due_at": ago(days=days), **terms})
        for name, days, terms in (
            ("First", 20, {}),
            ("Monday's second", 10, for_monday),
            ("Monday's third", -5, for_monday),
            ("Last", -12, {}),
        )
    )
    for student in monday:
        course.enrol(student, "Kim")
        course.take(first, student, [True, True], at=ago(days=21))
    for student in monday[2:]:
        course.take(second, student, [True, True], at=ago(days=11))
    course.submission(second.assignment, 100).update(excused=True, graded_at=ago(days=9))
    essay = course.add_assignment("Essay", due_at=ago(days=3))
    essay["overrides"] = [{"student_ids": [102], "due_at": ago(days=-3)}]
    for student in (BO, *monday):
        if student not in (102, 103):
            course.submission(essay, student).update(submitted_at=ago(days=4), workflow_state="submitted")
    course.take(first, BO, [False, False], at=ago(days=21))
    canvas_site.connect()
    service.run("refresh", "--source", "lms", "--course", "2")

    risks = {int(item["student"]): item for item in service.items("risks")}
    assert {key for key, item in risks.items() if "Missing" in " ".join(item["reasons"])} == {ADA, 101, 103}
    assert "Monday" not in str(risks[BO]["personal"]) and "Last by" in str(risks[BO]["personal"])
    assert "Monday's third by" in str(risks[101]["personal"])


def test_a_modules_pages_are_material_for_those_who_can_open_them(canvas_site):
    course = canvas_site.course
    quiz = course.add_quiz("Week 2", course.add_bank("Thirds", 1))
    halving = course.add_page("Halving", "<p>Divide by <b>two</b>.</p>")
    course.add_module("One", halving, course.add_page("For some", "", visible_to_everyone=False))
    course.add_module("Two", course.add_page("Thirds", ""), quiz, prerequisite_module_ids=[1])
    course.add_module("Three", course.add_page("Not yet", ""), unlock_at=ago(days=-1))
    course.add_page("In no module", "")
    course.take(quiz, ADA, [False])
    canvas_site.connect()
    with snapshot() as db:
        pages = snapshots.load_outline(db, course_settings.get_course("lms", "2").id).pages
        access = snapshots.load_access(db, [canvas_site.enrolment(each) for each in (ADA, BO)])
    assert (pages[0].url, pages[0].text) == (
        f"{canvas_site.canvas.url}/courses/2/pages/halving",
        "Divide by two.",
    )
    for student, names in ((ADA, ["Halving", "Thirds"]), (BO, ["Halving"])):
        assert [
            page.name for page in pages if page.can_be_opened(access[canvas_site.enrolment(student)])
        ] == names


def test_results_that_canvas_hides_are_not_shown_as_mistakes(canvas_site):
    course, bank = canvas_site.course, canvas_site.course.add_bank("Halves", 1)
    shown, hidden = course.add_quiz("Shown", bank), course.add_quiz("Hidden", bank, hide_results="always")
    unposted = course.add_quiz("Unposted", bank)
    for quiz in (shown, hidden, unposted):
        course.take(quiz, ADA, [False])
    course.submission(unposted.assignment, ADA)["posted_at"] = None
    canvas_site.connect()
    assert canvas_site.reach().unreviewable == {hidden.key, unposted.key}


def test_the_class_follows_canvas(canvas_site, service):
    course = canvas_site.course
    course.enrol(FOREIGN, "A visitor")
    course.enrol(3, "Tom", "Ta", section=12, limit_privileges_to_course_section=True)
    course.enrol(4, "Test Student", "StudentView")
    canvas_site.connect()
    assert members(service, "p.name, role, lms_sections, own_sections_only") == {
        1: ("Tess", "teacher", ["Monday"], False),
        3: ("Tom", "teacher", ["Friday"], True),
        4: ("Test Student", "other", ["Monday"], False),
        ADA: ("Ada", "student", ["Monday"], False),
        BO: ("Bo", "student", ["Friday"], False),
        FOREIGN: ("A visitor", "student", ["Monday"], False),
    }
    assert service.sql("SELECT name, timezone, ends_on - starts_on FROM courses") == [
        ("Fractions 101", "America/Denver", 90)
    ]

    course.enrollments = [each for each in course.enrollments if each["user_id"] not in (ADA, BO)]
    course.enrol(ADA, "Ada", section=12)
    canvas_site.next_day()
    now = members(service, "left_at IS NULL, lms_sections")
    assert (now[ADA], now[BO]) == ((True, ["Friday"]), (False, ["Friday"]))

    quiz = course.add_quiz("Week 1", course.add_bank("Halves", 1))
    course.enrol(9, "A latecomer")
    for student in (9, FOREIGN):
        course.take(quiz, student, [False])
    canvas_site.send(course.quiz_submitted(quiz, 9), course.quiz_submitted(quiz, FOREIGN))
    assert [canvas_site.marks(each) for each in (9, FOREIGN, ADA)] == [[False], [False], []]


def test_final_grades_give_the_results_once_there_is_a_pass_mark(canvas_site, service):
    course = canvas_site.course
    _, ada, bo = course.enrollments
    ada["grades"]["final_score"], bo["grades"]["final_score"] = 60.0, 55.0
    course.record["grading_standard_id"] = 0
    canvas_site.connect()
    canvas_site.send(course.event("course_completed", BO, user={"id": str(BO)}, course={"id": "2"}))
    assert set(members(service, "result").values()) == {(None,)}

    course.record |= {"end_at": ago(days=2), "grading_standard_id": None}
    canvas_site.next_day()
    assert set(members(service, "result").values()) == {(None,)}
    assert "no grading scheme" in canvas_site.problems()

    course.record["grading_standard_id"] = 0
    canvas_site.next_day()
    assert members(service, "result") == {1: (None,), ADA: ("pass",), BO: ("fail",)}
    canvas_site.connect("--pass-mark", "50")
    assert members(service, "result")[BO] == ("pass",)


def test_someone_who_was_erased_is_not_fetched_back(canvas_site, service):
    course = canvas_site.course
    quiz = course.add_quiz("Week 1", course.add_bank("Halves", 1))
    course.take(quiz, ADA, [False])
    canvas_site.connect()
    service.run("privacy", "erase", "--source", "lms", "--student", ADA, "--yes")
    course.take(quiz, ADA, [True])
    canvas_site.next_day()
    assert set(members(service, "role")) == {1, BO}
    assert not any(b"uuid-7" in bytes(body) for (body,) in service.sql("SELECT body FROM events"))
    assert service.sql("SELECT count(*) FROM answers") == [(0,)]


def test_a_course_past_its_retention_is_not_fetched_back(canvas_site, service, monkeypatch):
    canvas_site.course.record |= {"start_at": ago(days=100), "end_at": ago(days=20)}
    canvas_site.connect()
    monkeypatch.setattr(settings(), "course_days", 10)
    retention.expire()
    canvas_site.connect()
    assert members(service, "role") == {}
