"""Giving each answer from logstore_xapi its best-known mark.

A Grades report has Moodle's own mark, so it outranks the sender's verdict. Without one, a verdict that its
attempt contradicts is withheld. Marks are worked out afresh from what is stored, so order does not matter.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import Connection

from services.core.readings import AttemptState
from services.store.inbound import marks
from services.store.inbound.marks import QuizEvidence, StoredAnswer, StoredReport

# Some types of question are never sent, so right answers need not add up to a full score.
LEAST_SHARE_IF_ALL_RIGHT = 0.5
ZONE_STEP = timedelta(minutes=15)  # every time zone is a whole number of these from UTC


@dataclass
class Doubts:
    verdicts: set[tuple[int, bool]] = field(default_factory=set)  # an attempt, and its doubtful verdict
    scores: set[int] = field(default_factory=set)  # by event id


def settle_marks(
    db: Connection, enrolment_ids: Collection[int], quizzes: Collection[str] | None = None
) -> set[int]:
    """Settle the students' marks and scores in these quizzes, or in all. Returns whose answers changed.

    The caller holds the source's lock, and has dropped what our own plugin's snapshots outrank.
    """
    if not enrolment_ids:
        return set()
    changed: list[StoredAnswer] = []
    doubted_scores: set[int] = set()
    offsets = {}
    for student_and_quiz, evidence in marks.load_evidence(db, enrolment_ids, quizzes).items():
        doubts, offset = _find_doubts(evidence), _clock_offset(evidence)
        doubted_scores |= doubts.scores
        changed += _changed_answers(evidence, doubts, offset)
        if offset:
            offsets[student_and_quiz] = offset
    marks.save_marks(db, changed)
    marks.drop_scores(db, doubted_scores)
    marks.settle_scores(db, enrolment_ids, quizzes, offsets)
    return {answer.enrolment_id for answer in changed}


def _find_doubts(evidence: QuizEvidence) -> Doubts:
    """Hold each attempt's verdicts against its score.

    The score that is sent is the gradebook's, which keeps an earlier attempt's if that was better, or if
    this one awaits marking. It is 0 while the gradebook has none.
    """
    verdicts: dict[int, set[bool | None]] = defaultdict(set)
    for answer in evidence.sent:
        verdicts[answer.attempt].add(answer.stated)
    unmarked = {report.attempt for report in evidence.reports if report.state == "needs marking"}
    doubts = Doubts()
    for report in _in_state(evidence, "abandoned"):
        doubts.verdicts |= {(report.attempt, True), (report.attempt, False)}
    earlier_shares: set[float | None] = set()
    for report in _in_state(evidence, "finished"):
        share, own_verdicts = report.score_share, verdicts[report.attempt]
        if share == 0 and (report.attempt in unmarked or True in own_verdicts):
            doubts.scores.add(report.event_id)
        if report.attempt in unmarked:
            is_own_score = share != 0 and not earlier_shares
        else:
            is_own_score = share not in earlier_shares
        if is_own_score and (verdict := _contradicted_verdict(share, own_verdicts)) is not None:
            doubts.verdicts.add((report.attempt, verdict))
        earlier_shares.add(share)
    return doubts


def _in_state(evidence: QuizEvidence, state: AttemptState) -> list[StoredReport]:
    return [report for report in evidence.reports if report.state == state]


def _contradicted_verdict(share: float | None, verdicts: set[bool | None]) -> bool | None:
    """Return the verdict that an attempt with this share of the marks cannot have, if there is one."""
    if share is None:
        return None
    if share >= 1:
        return False
    if share == 0 or (verdicts == {True} and share < LEAST_SHARE_IF_ALL_RIGHT):
        return True
    return None


def _clock_offset(evidence: QuizEvidence) -> timedelta:
    """Work out how far a report's clock is ahead of the events', in a course whose time zone is not set.

    That is the offset of the zone under which most attempts end in the same minute in both.
    """
    matches: Counter[timedelta] = Counter()
    for graded_at in {grade.time for grade in evidence.graded} if evidence.zone_is_unset else ():
        gaps = {graded_at - answer.time for answer in evidence.sent}
        rounded_up = {gap + -gap % ZONE_STEP for gap in gaps if -gap % ZONE_STEP < marks.SAME_MINUTE}
        matches.update(offset for offset in rounded_up if abs(offset) <= marks.MAX_ZONE_OFFSET)
    return max(matches, key=lambda offset: (matches[offset], -abs(offset), offset), default=timedelta())


def _changed_answers(evidence: QuizEvidence, doubts: Doubts, offset: timedelta) -> Iterator[StoredAnswer]:
    grade_of = _pair_with_grades(evidence, offset)
    for answer in evidence.sent:
        if answer in grade_of:
            mark = grade_of[answer].correct
        else:
            mark = None if (answer.attempt, answer.stated) in doubts.verdicts else answer.stated
        if mark != answer.correct:
            yield answer._replace(correct=mark)
    paired = set(grade_of.values())
    for grade in evidence.graded:
        if grade.merged != (grade in paired):
            yield grade._replace(merged=grade in paired)


def _pair_with_grades(evidence: QuizEvidence, offset: timedelta) -> dict[StoredAnswer, StoredAnswer]:
    """Find the row of a Grades report that tells of the same answer as each event."""
    grades: dict[str, dict[datetime, list[StoredAnswer]]] = defaultdict(lambda: defaultdict(list))
    for grade in evidence.graded:
        grades[grade.current_question][grade.time - offset].append(grade)
    sent: dict[tuple[str, datetime], list[StoredAnswer]] = defaultdict(list)
    for answer in evidence.sent:
        question = answer.current_question
        if minutes := [time for time in grades[question] if time <= answer.time < time + marks.SAME_MINUTE]:
            sent[question, max(minutes)].append(answer)
    # Attempts in one minute can be told apart only by their order, and only if none is missing.
    return {
        answer: grade
        for (question, minute), answers in sent.items()
        if len(answers) == len(grades[question][minute])
        for answer, grade in zip(answers, grades[question][minute], strict=True)
    }
