"""A course in the stand-in Canvas: what teachers and students do, and the records that Canvas then holds."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count

SHARD = 7 * 10**13
SCHEME = [["A", 0.9], ["B", 0.8], ["C", 0.7], ["D", 0.6], ["F", 0.0]]
ESSAY = "essay_question"


def ago(**span):
    return stamp(datetime.now(UTC) - timedelta(**span))


def stamp(time):
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"


@dataclass
class Quiz:
    """A Classic Quiz, or with `items` a New Quiz."""

    record: dict
    assignment: dict | None
    questions: list = field(default_factory=list)
    generated: dict = field(default_factory=dict)  # the copies that draws have made, by the bank's question
    groups: dict = field(default_factory=dict)
    items: list | None = None
    versions: dict = field(default_factory=dict)  # by student, the newest first

    @property
    def key(self):
        return str(self.assignment["id"]) if self.assignment else f"quiz-{self.record['id']}"

    @property
    def copies(self):
        return {each["id"]: each for each in (*self.questions, *self.generated.values())}

    def points_of(self, copy):
        group = self.groups.get(copy["quiz_group_id"])
        return group["question_points"] if group else copy["points_possible"]


class CanvasCourse:
    def __init__(self, number=2):
        self.ids = count(1000 * number)
        self.record = {
            "id": number,
            "name": "Fractions 101",
            "workflow_state": "available",
            "time_zone": "America/Denver",
            "start_at": None,
            "end_at": None,
            "grading_standard_id": None,
            "term": {"id": 1, "name": "Spring", "start_at": ago(days=30), "end_at": ago(days=-60)},
        }
        self.sections = [{"id": 11, "name": "Monday"}, {"id": 12, "name": "Friday"}]
        self.enrollments, self.assignments, self.quizzes, self.modules, self.outcomes = [], [], [], [], []
        self.banks, self.submissions, self.pages = {}, {}, []

    def enrol(self, user, name=None, kind="Student", section=11, **more):
        enrollment = {
            "id": next(self.ids),
            "user_id": user,
            "course_id": self.record["id"],
            "type": f"{kind}Enrollment",
            "enrollment_state": "active",
            "course_section_id": section,
            "limit_privileges_to_course_section": False,
            "created_at": ago(days=35),
            "updated_at": ago(days=35),
            "last_activity_at": None,
            "user": {"id": user, "name": name or f"Student {user}", "uuid": f"uuid-{user}"},
            "grades": {"current_score": None, "final_score": 0.0},
        }
        self.enrollments.append(enrollment | more)
        return self.enrollments[-1]

    def students(self):
        return sorted({each["user_id"] for each in self.enrollments if each["type"].startswith("Student")})

    def add_bank(self, title, size, kind="multiple_choice_question"):
        """Add a question bank, and return its questions."""
        bank = next(self.ids)
        questions = [
            {
                "id": next(self.ids),
                "assessment_question_bank_id": bank,
                "question_name": "Question",
                "question_type": kind,
                "question_text": f"<p>{title}, number {number + 1}?</p>",
                "points_possible": 1.0,
                "answers": [{"id": 1, "text": "the secret key", "weight": 100}],
            }
            for number in range(size)
        ]
        self.banks[bank] = {"id": bank, "title": title, "questions": questions}
        return questions

    def add_assignment(self, name, points=10.0, **more):
        assignment = {
            "id": next(self.ids),
            "course_id": self.record["id"],
            "name": name,
            "published": True,
            "points_possible": points,
            "grading_type": "points",
            **dict.fromkeys(("due_at", "unlock_at", "lock_at")),
            "only_visible_to_overrides": False,
            "overrides": [],
        }
        self.assignments.append(assignment | more)
        return self.assignments[-1]

    def add_quiz(self, title, questions=(), *, draws=None, practice=False, assignment=None, **settings):
        """Add a Classic Quiz. `draws` is a bank's questions, and how many of them an attempt picks."""
        points = len(questions) + (2.0 * draws[1] if draws else 0)
        record = {
            "id": next(self.ids),
            "title": title,
            "quiz_type": "practice_quiz" if practice else "assignment",
            "published": True,
            "allowed_attempts": -1,
            "scoring_policy": "keep_highest",
            "points_possible": points,
            "version_number": 1,
            "show_correct_answers": True,
            **dict.fromkeys(("hide_results", "ip_filter", "assignment_id", "due_at", "unlock_at", "lock_at")),
        } | settings
        quiz = Quiz(record, None)
        if not practice:
            own = {"quiz_id": record["id"], "published": record["published"]} | (assignment or {})
            quiz.assignment = self.add_assignment(title, points, **own)
            record["assignment_id"] = quiz.assignment["id"]
        quiz.questions = [self._copy(quiz, each) for each in questions]
        if draws:
            bank, group = draws[0][0]["assessment_question_bank_id"], next(self.ids)
            quiz.groups[group] = {
                "id": group,
                "pick_count": draws[1],
                "question_points": 2.0,
                "assessment_question_bank_id": bank,
            }
        self.quizzes.append(quiz)
        return quiz

    def _copy(self, quiz, question, group=None):
        own = {name: value for name, value in question.items() if name != "assessment_question_bank_id"}
        ids = {"id": next(self.ids), "quiz_id": quiz.record["id"], "assessment_question_id": question["id"]}
        return own | ids | {"quiz_group_id": group}

    def add_new_quiz(self, title, types, **settings):
        assignment = self.add_assignment(title, 2.0 * len(types), is_quiz_lti_assignment=True)
        items = [
            {
                "id": str(next(self.ids)),
                "position": position,
                "points_possible": 2.0,
                "entry_type": "Item",
                "entry": {
                    "title": None,
                    "item_body": f"<p>{title}, item {position}?</p>",
                    "interaction_type_slug": slug,
                },
            }
            for position, slug in enumerate(types, 1)
        ]
        retakes = {"multiple_attempts": {"multiple_attempts_enabled": True, "attempt_limit": False}}
        record = {"id": str(assignment["id"]), "title": title, "quiz_settings": retakes | settings}
        self.quizzes.append(Quiz(record, assignment, items=items))
        return self.quizzes[-1]

    def add_page(self, title, body, **more):
        self.pages.append({"url": title.lower().replace(" ", "-"), "title": title, "body": body} | more)
        return self.pages[-1]

    def add_module(self, name, *quizzes_and_pages, **more):
        items = [
            {"id": next(self.ids), "published": True}
            | (
                {"type": "Quiz", "title": each.record["title"], "content_id": each.record["id"]}
                if isinstance(each, Quiz)
                else {"type": "Page", "title": each["title"], "page_url": each["url"]}
            )
            for each in quizzes_and_pages
        ]
        self.modules.append({"id": next(self.ids), "name": name, "published": True, "items": items} | more)
        return self.modules[-1]

    def submission(self, assignment, user):
        key = assignment["id"], user
        if key not in self.submissions:
            self.submissions[key] = {
                "id": next(self.ids),
                "assignment_id": assignment["id"],
                "user_id": user,
                "workflow_state": "unsubmitted",
                "missing": False,
                **dict.fromkeys(("attempt", "score", "excused", "submitted_at", "graded_at", "posted_at")),
            }
        return self.submissions[key]

    def is_assigned(self, assignment, user):
        sections = [each["course_section_id"] for each in self.enrollments if each["user_id"] == user]
        return not assignment["only_visible_to_overrides"] or any(
            user in each.get("student_ids", ()) or each.get("course_section_id") in sections
            for each in assignment["overrides"]
        )

    def take(self, quiz, user, marks, *, drawn=(), at=None):
        """Hand in an attempt. A mark is True, False, or None for an essay. `drawn` come from a bank."""
        versions, at = quiz.versions.setdefault(user, []), at or ago()
        for question in drawn:
            if question["id"] not in quiz.generated:
                quiz.generated[question["id"]] = self._copy(quiz, question, next(iter(quiz.groups)))
        shown = quiz.items or [*quiz.questions, *(quiz.generated[each["id"]] for each in drawn)]
        data = [
            {
                "question_id": question["id"],
                "correct": "undefined" if right is None else right,
                "points": (2.0 if quiz.items else quiz.points_of(question)) if right else 0.0,
                "text": "what the student wrote",
            }
            for question, right in zip(shown, marks, strict=True)
        ]
        own_id = versions[0]["id"] if versions else next(self.ids)
        attempt = max((each["attempt"] for each in versions), default=0) + 1
        self._save(
            quiz, user, {"id": own_id, "attempt": attempt, "submitted_at": at, "submission_data": data}, at
        )

    def mark(self, quiz, user, attempt, position, points):
        """Give one answer points by hand. Canvas adds a version, and changes `correct` only for an essay."""
        version = next(each for each in quiz.versions[user] if each["attempt"] == attempt)
        data = [dict(each) for each in version["submission_data"]]
        was = data[position]["correct"]
        data[position] |= {"points": points, "correct": "defined" if was == "undefined" else was}
        self._save(quiz, user, version | {"submission_data": data}, ago())

    def _save(self, quiz, user, version, at):
        versions, data = quiz.versions[user], version["submission_data"]
        is_pending = any(each["correct"] == "undefined" for each in data)
        version |= {
            "score": sum(each["points"] for each in data),
            "workflow_state": "pending_review" if is_pending else "complete",
            "preview_url": f"https://canvas.test/submissions/{user}?preview=1&version={len(versions) + 1}",
        }
        versions.insert(0, version)
        if quiz.assignment:
            latest = {each["attempt"]: each for each in reversed(versions)}
            self.submission(quiz.assignment, user).update(
                attempt=max(latest),
                score=max(each["score"] for each in latest.values()),
                workflow_state="pending_review" if is_pending else "graded",
                submitted_at=latest[max(latest)]["submitted_at"],
                graded_at=at,
                posted_at=at,
            )

    def event(self, name, user, /, **body):
        """A Live Event, whose ids are global."""
        metadata = {
            "event_name": name,
            "event_time": datetime.now(UTC).isoformat(),
            "root_account_id": str(SHARD + 1),
            "context_type": "Course",
            "context_id": str(SHARD + self.record["id"]),
            "user_id": str(user if user > SHARD else SHARD + user),
        }
        return {"metadata": metadata, "body": body}

    def quiz_submitted(self, quiz, user):
        submission = str(SHARD + quiz.versions[user][0]["id"])
        return self.event(
            "quiz_submitted", user, quiz_id=str(SHARD + int(quiz.record["id"])), submission_id=submission
        )
