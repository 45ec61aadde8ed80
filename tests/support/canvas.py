"""A Canvas on loopback, whose replies follow its API's documentation. No live site was compared with it."""

import csv
import io
import logging
import re
from contextlib import contextmanager
from urllib.parse import urlencode

from flask import Flask, abort, g, jsonify, make_response, redirect, request

from tests.support.canvas_course import SCHEME, CanvasCourse
from tests.support.lms import serving

TOKEN = "7~the-accounts-token"
THROTTLED = "429 Too Many Requests (Rate Limit Exceeded)", 429, {"X-Rate-Limit-Remaining": "0.0"}
THROTTLED_OF_OLD = "403 Forbidden (Rate Limit Exceeded)", 403, {"X-Rate-Limit-Remaining": "0.0"}
AWAY = "<h1>Canvas is down for maintenance</h1>", 503
_FORBIDDEN = {"status": "unauthorized", "errors": [{"message": "user not authorized to perform that action"}]}


class Canvas:
    def __init__(self):
        self.course = CanvasCourse()
        self.courses = [self.course]
        self.groups = {}  # the users in each
        self.token, self.messages = TOKEN, []
        self.calls = []  # the address of every request
        self.store_calls = []  # the headers of every request to the file store
        self.mishap = lambda: None  # gives a reply in place of the next one, or None
        self.forbidden = []  # patterns of the paths that the token has no permission for
        self.most_per_page = 100
        self.allows_includes = True  # a scoped key that does not has them dropped in silence
        self.link_host = None  # the name that its paging links give it
        self.files, self.jobs, self.report_checks = [], [], 0  # a report is ready after so many checks

    def find_course(self, number):
        return next((each for each in self.courses if each.record["id"] == number), None) or abort(404)

    def find_quiz(self, course, number, *, new=False):
        quizzes = (each for each in self.find_course(course).quizzes if bool(each.items) == new)
        return next((each for each in quizzes if int(each.record["id"]) == number), None) or abort(404)

    def add_file(self, content):
        if content not in self.files:
            self.files.append(content)
        number = self.files.index(content) + 1
        return {"id": number, "url": f"{self.url}/files/{number}/download"}

    def paged(self, rows, shape=lambda row: row, inside=None):
        """Reply with one page of a list, and a link to the next that keeps the request's parameters."""
        size = min(request.args.get("per_page", 10, type=int), self.most_per_page)
        page = request.args.get("page", 1, type=int)
        shown = [shape(row) for row in rows[(page - 1) * size : page * size]]
        reply, kept = jsonify({inside: shown} if inside else shown), request.args.to_dict(flat=False)
        pages = {"current": page, "first": 1} | ({"next": page + 1} if page * size < len(rows) else {})
        address = f"{self.link_host or self.url}{request.path}"
        reply.headers["Link"] = ",".join(
            f'<{address}?{urlencode(kept | {"page": number}, True)}>; rel="{rel}"'
            for rel, number in pages.items()
        )
        return reply


def _included(name):
    return g.allows_includes and name in request.args.getlist("include[]")


def _without(record, *unless_included):
    return {name: value for name, value in record.items() if name not in unless_included or _included(name)}


def _add_gatekeeping(app, canvas):
    @app.before_request
    def admit():
        canvas.calls.append(request.full_path)
        g.allows_includes = canvas.allows_includes
        if reply := canvas.mishap():
            return reply
        if request.headers.get("Authorization") != f"Bearer {canvas.token}":
            challenge = {"WWW-Authenticate": 'Bearer realm="canvas-lms"'}
            return {"errors": [{"message": "Expired access token."}]}, 401, challenge
        return (_FORBIDDEN, 401) if any(re.search(each, request.path) for each in canvas.forbidden) else None

    @app.after_request
    def charge(reply):
        reply.headers.setdefault("X-Request-Cost", "0.05")
        reply.headers.setdefault("X-Rate-Limit-Remaining", "700.0")
        return reply

    @app.get("/api/v1/users/self")
    def own_user():
        return {"id": 99, "name": "Recourse Service"}

    @app.post("/api/v1/conversations")
    def converse():
        canvas.messages.append(request.form.to_dict())
        return jsonify([{"id": len(canvas.messages)}]), 201


def _add_courses(app, canvas):
    def shown(course):
        concluded = course.record["workflow_state"] == "completed"
        more = {"concluded": concluded, "grading_scheme": SCHEME}
        return _without(course.record | more, "term", "concluded", "grading_scheme")

    @app.get("/api/v1/accounts")
    def accounts():
        return canvas.paged([{"id": 1, "name": "Example University"}])

    @app.get("/api/v1/courses")
    def taught():
        return canvas.paged([])

    @app.get("/api/v1/accounts/1/courses")
    def courses():
        return canvas.paged(canvas.courses, shown)

    @app.get("/api/v1/courses/<int:course>")
    def one_course(course):
        return shown(canvas.find_course(course))

    @app.get("/api/v1/courses/<int:course>/sections")
    def sections(course):
        return canvas.paged(canvas.find_course(course).sections)

    @app.get("/api/v1/courses/<int:course>/enrollments")
    def enrollments(course):
        states = request.args.getlist("state[]") or ["active", "invited"]
        rows = [each for each in canvas.find_course(course).enrollments if each["enrollment_state"] in states]
        return canvas.paged(rows, lambda row: row | {"user": _without(row["user"], "uuid")})

    @app.get("/api/v1/groups/<int:group>/users")
    def group_members(group):
        return canvas.paged([{"id": user, "name": "A member"} for user in canvas.groups[group]])

    @app.get("/api/v1/courses/<int:course>/assignments")
    def assignments(course):
        found = canvas.find_course(course)
        submitted = {key for (key, _), each in list(found.submissions.items()) if each["submitted_at"]}
        return canvas.paged(
            found.assignments,
            lambda row: _without(row, "overrides") | {"has_submitted_submissions": row["id"] in submitted},
        )

    @app.get("/api/v1/courses/<int:course>/modules")
    def modules(course):
        return canvas.paged(canvas.find_course(course).modules, lambda row: _without(row, "items"))

    @app.get("/api/v1/courses/<int:course>/modules/<int:module>/items")
    def module_items(course, module):
        return canvas.paged(
            next(it for it in canvas.find_course(course).modules if it["id"] == module)["items"]
        )

    @app.get("/api/v1/courses/<int:course>/pages")
    def pages(course):
        return canvas.paged(canvas.find_course(course).pages, lambda row: _without(row, "body"))

    @app.get("/api/v1/courses/<int:course>/outcome_results")
    def outcome_results(course):
        linked = (
            {"linked": {"outcomes": canvas.find_course(course).outcomes}} if _included("outcomes") else {}
        )
        return {"outcome_results": [], **linked}


def _add_questions(app, canvas):
    def bank_of(number):
        return next((each.banks[number] for each in canvas.courses if number in each.banks), None) or abort(
            401
        )

    @app.get("/api/v1/question_banks")
    def banks():
        own = canvas.find_course(request.args.get("context_id", type=int)).banks.values()
        return [_without(bank, "questions") for bank in own]

    @app.get("/api/v1/question_banks/<int:bank>")
    def one_bank(bank):
        return _without(bank_of(bank), "questions")

    @app.get("/api/v1/question_banks/<int:bank>/questions")
    def bank_questions(bank):
        return canvas.paged(bank_of(bank)["questions"])

    @app.get("/api/v1/courses/<int:course>/quizzes")
    def quizzes(course):
        return canvas.paged([each.record for each in canvas.find_course(course).quizzes if not each.items])

    @app.get("/api/v1/courses/<int:course>/quizzes/<int:quiz>/groups/<int:group>")
    def one_group(course, quiz, group):
        return canvas.find_quiz(course, quiz).groups.get(group) or abort(404)

    @app.get("/api/v1/courses/<int:course>/quizzes/<int:quiz>/questions")
    def questions(course, quiz):
        found = canvas.find_quiz(course, quiz)
        asked = tuple(request.args.get(f"quiz_submission_{part}", type=int) for part in ("id", "attempt"))
        if None in asked:
            return canvas.paged(found.questions)  # without those that draws have made
        versions = (each for own in found.versions.values() for each in own)
        version = next((each for each in versions if (each["id"], each["attempt"]) == asked), None) or abort(
            404
        )
        return canvas.paged([found.copies[mark["question_id"]] for mark in version["submission_data"]])


def _add_submissions(app, canvas):
    @app.get("/api/v1/courses/<int:course>/students/submissions")
    def submissions(course):
        found, asked = canvas.find_course(course), request.args.getlist("student_ids[]")
        students = found.students() if asked == ["all"] else sorted(map(int, asked))
        if not asked or not set(students) <= set(found.students()):
            return _FORBIDDEN, 401
        quiz_of = {
            each.assignment["id"]: each for each in found.quizzes if each.assignment and not each.items
        }

        def shown(submission):
            quiz = quiz_of.get(submission["assignment_id"])
            versions = quiz.versions.get(submission["user_id"], []) if quiz else []
            history = [submission | each for each in versions] or [submission]
            return _without(submission | {"submission_history": history}, "submission_history")

        def own(user):
            published = (each for each in found.assignments if each["published"])
            return [found.submission(each, user) for each in published if found.is_assigned(each, user)]

        if request.args.get("grouped"):
            return canvas.paged(
                students, lambda user: {"user_id": user, "submissions": [*map(shown, own(user))]}
            )
        since = {f"{name}_at": request.args.get(f"{name}_since") for name in ("submitted", "graded")}
        rows = [row for row in list(found.submissions.values()) if row["user_id"] in students]
        for name, time in since.items():
            rows = [row for row in rows if not time or (row[name] or "") > time]
        return canvas.paged(rows, shown)

    @app.get("/api/v1/courses/<int:course>/quizzes/<int:quiz>/submissions")
    def quiz_submissions(course, quiz):
        own = canvas.find_quiz(course, quiz).versions
        rows = [
            {"id": each[0]["id"], "user_id": user, "attempt": each[0]["attempt"]}
            for user, each in own.items()
        ]
        return canvas.paged(rows, inside="quiz_submissions")


def _student_analysis(quiz):
    """A Classic Quiz's report, from a site that is not in English."""
    table, copies = io.StringIO(), quiz.copies
    asked = [cell for key, each in copies.items() for cell in (f"{key}: …", quiz.points_of(each))]
    rows = [["nombre", "id", "sección", "id de sección", "entregado", "intento", *asked, "n", "n", "puntaje"]]
    for user, versions in quiz.versions.items():
        for version in {each["attempt"]: each for each in reversed(versions)}.values():
            marks = {
                mark["question_id"]: (mark["text"], mark["points"]) for mark in version["submission_data"]
            }
            cells = [cell for key in copies for cell in marks.get(key, ("", ""))]
            time = version["submitted_at"].replace("T", " ").replace("Z", " UTC")
            rows.append(
                ["A, B", user, "Monday", 11, time, version["attempt"], *cells, 0, 0, version["score"]]
            )
    csv.writer(table).writerows(rows)
    return table.getvalue()


def _new_student_analysis(quiz):
    """A New Quiz's report. It has only the latest attempts, and its own ids for the items."""
    types = {item["id"]: item["entry"]["interaction_type_slug"] for item in quiz.items}
    return [
        {
            "student_data": {
                "id": user,
                "attempt": latest["attempt"],
                "submitted_at": latest["submitted_at"],
            },
            "item_responses": [
                {
                    "item_id": f"9{mark['question_id']}",
                    "item_type": types[mark["question_id"]],
                    "score": mark["points"],
                    "answer": mark["text"],
                }
                for mark in latest["submission_data"]
            ],
        }
        for user, (latest, *_) in quiz.versions.items()
    ]


def _add_reports(app, canvas):
    @app.get("/api/quiz/v1/courses/<int:course>/quizzes")
    def new_quizzes(course):
        return canvas.paged([each.record for each in canvas.find_course(course).quizzes if each.items])

    @app.get("/api/quiz/v1/courses/<int:course>/quizzes/<int:quiz>/items")
    def items(course, quiz):
        return canvas.paged(canvas.find_quiz(course, quiz, new=True).items)

    @app.post("/api/quiz/v1/courses/<int:course>/quizzes/<int:quiz>/reports")
    def new_report(course, quiz):
        assert request.json == {"quiz_report": {"report_type": "student_analysis", "format": "json"}}
        file = canvas.add_file(_new_student_analysis(canvas.find_quiz(course, quiz, new=True)))
        canvas.jobs.append({"file": file, "checks_left": canvas.report_checks})
        return {"id": len(canvas.jobs), "workflow_state": "queued"}

    @app.get("/api/v1/progress/<int:number>")
    def progress(number):
        job = canvas.jobs[number - 1]
        job["checks_left"] -= 1
        done = {"workflow_state": "completed", "results": {"url": job["file"]["url"]}}
        return {"id": number} | (done if job["checks_left"] < 0 else {"workflow_state": "running"})

    @app.post("/api/v1/courses/<int:course>/quizzes/<int:quiz>/reports")
    def report(course, quiz):
        return {"id": quiz, "file": canvas.add_file(_student_analysis(canvas.find_quiz(course, quiz)))}

    @app.get("/files/<int:number>/download")
    def download(number):
        return redirect(f"{canvas.store_url}/{number}?signature=good")


def _file_store(canvas):
    app = Flask(__name__)

    @app.get("/<path:name>")
    def stored(name):
        canvas.store_calls.append(dict(request.headers))
        return make_response(canvas.files[int(name) - 1]) if name.isdecimal() else abort(404)

    return app


@contextmanager
def running_canvas():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    canvas, app = Canvas(), Flask(__name__)
    for add_routes in (_add_gatekeeping, _add_courses, _add_questions, _add_submissions, _add_reports):
        add_routes(app, canvas)
    with serving(app) as port, serving(_file_store(canvas)) as store_port:
        canvas.url, canvas.store_url = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{store_port}"
        yield canvas
