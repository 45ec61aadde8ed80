"""The concepts that the class missed in the last seven days, with the questions behind them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from services.core.questions import start_of_week
from services.core.records import Course
from services.flows.teaching.question_checks import anchor_of, list_questions_to_check, name_question
from services.store.content import questions, syllabus
from services.store.database import snapshot
from services.store.students import question_tallies
from services.store.students.question_tallies import WeekTally

# Of those who answered on a concept. With fewer, their own plans serve them better than the class's time.
MIN_MISSED, MIN_SHARE_MISSED = 3, 1 / 3


@dataclass(frozen=True)
class MissedQuestion:
    key: str
    name: str
    text: str | None
    url: str | None
    missed: int
    students: int


@dataclass(frozen=True)
class ConceptToReteach:
    key: str
    name: str
    url: str | None
    missed: int  # the students who got at least half of its questions wrong
    students: int  # who answered on it
    questions: Sequence[MissedQuestion]  # the most missed first

    @property
    def anchor(self) -> str:
        return anchor_of(self.key)


@dataclass(frozen=True)
class ReteachPage:
    since: date
    concepts: Sequence[ConceptToReteach]
    has_answers: bool  # this week
    questions_to_check: int


def list_concepts_to_reteach(db: Connection, course: Course) -> list[ConceptToReteach]:
    """List the concepts that many of the students in view missed this week, the most missed first."""
    tallies = question_tallies.load_week_tallies(db, course)
    tallies.sort(key=lambda each: (-each.missed, each.students, each.concept, each.question or ""))
    concepts = {each.concept: each for each in tallies if each.question is None and _is_widely_missed(each)}
    if not concepts:
        return []
    behind = {
        (each.concept, each.question): each for each in tallies if each.question and each.concept in concepts
    }
    details = questions.question_details(db, course.id, {key for _concept, key in behind if key})
    missed_questions = defaultdict(list)
    for (concept, key), tally in behind.items():
        if key in details and tally.missed:
            _key, name, text, url = details[key]
            missed_questions[concept].append(
                MissedQuestion(key, name_question(key, name), text, url, tally.missed, tally.students)
            )
    described = syllabus.concept_details(db, course)
    found = []
    for key, tally in concepts.items():
        name, url = described.get(key, (None, None))
        found.append(
            ConceptToReteach(key, name or key, url, tally.missed, tally.students, missed_questions[key])
        )
    return found


def load_reteach_page(course: Course) -> ReteachPage:
    with snapshot() as db:
        concepts = list_concepts_to_reteach(db, course)
        return ReteachPage(
            since=start_of_week(datetime.now(ZoneInfo(course.timezone))).date(),
            concepts=concepts,
            has_answers=bool(concepts or question_tallies.load_week_tallies(db, course)),
            questions_to_check=len(list_questions_to_check(db, course)),
        )


def _is_widely_missed(tally: WeekTally) -> bool:
    return tally.missed >= MIN_MISSED and tally.missed / tally.students >= MIN_SHARE_MISSED
