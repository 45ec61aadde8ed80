"""The senders' own test vectors, each sent in its sender's way to a source of its own."""

import json
from fnmatch import fnmatch

import pytest

from services.core.records import SourceKind
from services.flows.people.access import add_source
from tests.support.inbound import envelope, interpret, stored

# The first pattern that fits a file's name gives all that the file means. {} is the word after the `_`.
MOODLE = {
    "core__course_completed*": "pass",
    "*module_completion_update__completing*": "book",
    "core__course_*viewed*": "navigation",
    "core__user_enrolment_created*|*user_resumed_course": "enrolled",
    "core__user_enrolment_deleted*|*user_suspended_course": "left",
    "core_h5p*": "h5pactivity",
    "core__*|tool_*|*_anon|*essay_assessed|*becameoverdue|*manually_graded|*attempt_reviewed*": "",
    "*assignment_graded*": "score 1 1/2; teacher",
    "*response_submitted__no_items|*response_submitted__unknown_typ": "feedback",
    "*response_submitted*": "feedback; feedback",
    "*lesson_ended": "lesson; score 1 75/100",
    "*question_answered__essay": "lesson; unmarked lesson-1",
    "*question_answered*": "lesson; right lesson-1",
    "*attempt_submitted__no_questions|*unknown_qtype": "quiz; score 1 50/100",
    "*attempt_submitted__essay*|*attempt_submitted__shortanswer": "quiz; quiz; score 1 50/100; unmarked 1",
    "*attempt_submitted*": "quiz; quiz; right 1; score 1 50/100",
    "*scoreraw_submitted*": "score 1 100/100; scorm",
    "mod_*": "{}",
}
OPENEDX = {
    "*enrollment.deactivated": "left",
    "*enrollment*": "enrolled",
    "*now_failed": "fail",
    "*passed*": "pass",
    "problem_check_browser.required*": "rejected",
}
OPENEDX_XAPI = OPENEDX | {
    "*questions_correct": "problem; right 4bf4_2_1; right 4bf4_3_1; right 4bf4_4_1",
    "*questions_incorrect": "problem; wrong 4bf4_2_1; wrong 4bf4_3_1; wrong 4bf4_4_1",
    "problem_check_server*": "problem; wrong 1e66",
    "*subsection.grade_calculated": "score 854a 3/3",
    "*demandhint*|showanswer|*attempt.submitted": "problem",
    "*forum*.created|*thread.voted|*thread.viewed": "forum",
    "play_video*|complete_video": "video",
    "edx.ui.lms*": "navigation",
    "edx.grades*|edx.completion*|edx.problem.completed*|problem_check_browser*|*_video*": "",
}
OPENEDX_CALIPER = OPENEDX | {
    "*link_clicked.required*": "rejected",
    "problem_check_server": "wrong 1e66",
    "problem_check_browser*|*problem.submitted|*problem.completed*": "quiz",
    "play_video*|load_video": "video",
    "edx.ui.lms*": "navigation",
    "*demandhint*|showanswer|*_video": "",
}
CANVAS_PAGES = {
    "*__account_*|*__group_*|*__user_*|*calendar*|*__attachment|*__discussion*|*__learning_outcome": "",
    "*external_tool|*course_outcomes|*speed_grader": "teacher",
    "*__course_*|*__enrollment": "navigation",
    "*__assignment": "assign",
    "*__collaboration": "collaboration",
    "*__content_tag": "url",
    "*tool_proxy": "lti",
    "*__quizzes*": "quiz",
    "*web_conference": "conference",
    "*__wiki*": "page",
}
CANVAS = {
    "enrollment_created|enrollment_updated": "enrolled",
    "grade_change": "score 355 5/1",
    "learning_outcome_result*": "right 1",
    "quiz_submitted": "quiz",
    "discussion_entry_created": "forum",
    "course_*|enrollment_state*|*grade*|group_*|learning_outcome*|rubric*|submission*": "",
}
CANVAS_CALIPER = {
    "Event__Created__enrollment|Event__Modified__enrollment__2": "enrolled",
    "GradeEvent*": "score 355 5/1; teacher",
    "AssessmentEvent*": "quiz",
    "MessageEvent*": "forum",
    "ThreadEvent*": "teacher",
    "Event__*|AssignableEvent*": "",
}
CALIPER = {
    "*GradeGradedItem": "right ms/3",
    "*GradeGraded": "score ss/1 10/15",
    "*MixedBatch": "quiz; quiz; score v1p0 10/15",
    "*EventBatch": "navigation; resource",
    "*EventSingle|*ItemCompleted|*AssessmentStarted|*AssessmentSubmitted": "quiz",
    "*Thinned|*NavigatedTo": "navigation",
    "*ToolUse*": "lti",
    "*ViewViewed*": "resource",
    "*EventMessage*": "forum",
    "*Entity*|*ContextArray|*ItemSkipped|*ItemStarted|*Activated|*PausedVideo": "",
}
ADL = {"01*|02*|06*": "", "10*": "pass", "0*": "rejected"}  # the rejected ones are in no course

EDX_PLACE = ("course-v1:edX+DemoX+Demo_Course", "32e08e30-f8ae-4ce2-94a8-c2bfe38a70cb")
CALIPER_PLACE = ("https://example.edu/terms/201601/courses/7/sections/1", "https://example.edu/users/554433")
# Each folder's kind of source, meanings, and one file with the course and student that it is about.
FOLDERS = {
    "moodle-logstore-4.7": ("moodle", MOODLE, "*graded_comment", ("1", "2")),
    "moodle-logstore-5.1": ("moodle", MOODLE, "*submitted__truefalse", ("2", "1")),
    "openedx-xapi": ("openedx", OPENEDX_XAPI, "*questions_incorrect", EDX_PLACE),
    "openedx-caliper": ("caliper", OPENEDX_CALIPER, "problem_check_server", EDX_PLACE),
    "canvas-native": ("canvas", CANVAS_PAGES | CANVAS, "grade_change", ("565", "48")),
    "canvas-caliper": ("canvas", CANVAS_CALIPER | CANVAS_PAGES, "GradeEvent*", ("565", "48")),
    "caliper-1.1": ("caliper", CALIPER, "*GradeGradedItem", CALIPER_PLACE),
    "adl-xapi": ("xapi", ADL, "10*", ("http://www.example.com/activities/001", "joe@example.com")),
}


def send(service, source, folder, payload):
    url, auth = source["url"], (source["username"], source["secret"])
    if folder == "openedx-xapi":
        for statement in payload if isinstance(payload, list) else [payload]:
            address = f"{url}/statements?statementId={statement['id']}"
            assert service.http.put(address, json=statement, auth=auth).status_code == 204
        return
    if folder.startswith("moodle"):  # the plugin adds the time as it sends
        payload = [{"timestamp": "2025-03-03T09:00:00+00:00"} | statement for statement in payload]
    if folder.startswith(("moodle", "adl")):
        response = service.http.post(f"{url}/statements", json=payload, auth=auth)
    elif folder.startswith("canvas"):
        response = service.http.post(url, params={"secret": source["secret"]}, json=payload)
    else:
        bearer = {"Authorization": f"Bearer {source['secret']}"}
        response = service.http.post(
            url, json=payload if "data" in payload else envelope(payload), headers=bearer
        )
    assert response.status_code == 200


def meaning(service, source, rejected):
    rows = stored(service, source)
    words = [row[2] for row in rows["activity"]] + ["rejected"] * (source in rejected)
    for _, _, question, part, _, concept, correct, *_ in rows["answers"]:
        name = question if (question or "").startswith("lesson") else (question or concept)[-4:]
        words.append(f"{({True: 'right', False: 'wrong', None: 'unmarked'})[correct]} {name}{part}")
    words += [f"score {key[-4:]} {score:g}/{top:g}" for _, _, key, score, top, *_ in rows["scores"]]
    for _, _, role, _, left_at, result in rows["enrolments"]:
        words += filter(None, [role != "student" and role, left_at and "left", result])
    return "; ".join(sorted(words)) or ("enrolled" if rows["enrolments"] else "")


def expected(path, meanings):
    for patterns, words in meanings.items():
        if any(fnmatch(path.stem, pattern) for pattern in patterns.split("|")):
            return words.format(path.stem.partition("_")[2].partition("_")[0])
    assert path.parent.name == "other", f"{path.name} has no stated meaning"
    return ""


@pytest.mark.parametrize("folder", FOLDERS)
def test_every_vector_is_delivered_and_means_what_it_should(service, data_dir, folder):
    kind, meanings, sample, place = FOLDERS[folder]
    paths = sorted((data_dir / "lms" / folder).glob("statements/*" if kind == "xapi" else "*/*"))
    sources = {path: vars(add_source(f"s{number}", SourceKind(kind))) for number, path in enumerate(paths)}
    for path, source in sources.items():
        send(service, source, folder, json.loads(path.read_bytes()))
    interpret()

    names = "SELECT name FROM interpretations JOIN sources ON id = source_id WHERE rejection IS NOT NULL"
    rejected = {name for (name,) in service.sql(names)}
    found = {path.name: meaning(service, source["username"], rejected) for path, source in sources.items()}
    assert found == {path.name: expected(path, meanings) for path in paths}
    (chosen,) = (source["username"] for path, source in sources.items() if fnmatch(path.stem, sample))
    assert [row[:2] for row in stored(service, chosen)["enrolments"] if row[2] == "student"] == [place]


def test_every_kind_of_interaction_is_an_answer_but_a_likert_scale(service, data_dir):
    source = service.add_source(kind="xapi")
    paths = sorted((data_dir / "lms/adl-xapi/interaction-definitions").iterdir())
    for path in paths:
        definition = json.loads(path.read_bytes())
        statement = {
            "actor": {"mbox": "mailto:ann@lms.test"},
            "verb": {"id": "http://adlnet.gov/expapi/verbs/answered"},
            "object": {"id": path.stem, "definition": definition.get("definition", definition)},
            "result": {"success": False},
            "context": {"contextActivities": {"grouping": {"id": "https://lms.test/databases"}}},
        }
        service.post(source, statement)
    interpret()
    assert {row[2]: row[6] for row in stored(service)["answers"]} == {
        path.stem: None if path.stem == "likert" else False for path in paths
    }
