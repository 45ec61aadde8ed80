"""The job that suggests a course's concepts and material."""

import structlog
from cachetools import LRUCache, cached
from sqlalchemy import Connection

from services.concepts.encoder import Encoder, ModelUnavailableError
from services.concepts.suggesting import suggest
from services.core.concept_map import Origin, Subject, Suggestions
from services.core.course_texts import CourseTexts
from services.core.records import Course
from services.core.settings import settings
from services.flows.batches import JobBatch
from services.flows.content.suggestion_sources import load_course_texts
from services.flows.content.suggestions import save_suggestions
from services.flows.transaction import transaction
from services.store import courses, sources
from services.store.content import map_entries
from services.store.database import snapshot

_DOWNLOAD_WAIT_SECONDS = 90

log = structlog.get_logger()


def run_job(batch: JobBatch) -> None:
    while not _try_suggesting(batch.course_id):
        log.info("The course changed while its suggestions were made; starting again")


def _try_suggesting(course_id: int) -> bool:
    """Make suggestions with no lock held, and store them. False if a teacher has overtaken them meanwhile."""
    with snapshot() as db:
        course = courses.course_by_id(db, course_id)
        texts = load_course_texts(db, course)
    suggestions = _suggest(texts)
    with transaction() as db:
        if (news := _without_stored(db, course, suggestions)) == Suggestions():
            return True
        sources.lock_source(db, course.source_id)
        course = courses.course_by_id(db, course_id)
        if still_right := load_course_texts(db, course).still_allows_results_of(texts):
            save_suggestions(db, course, news)
    return still_right


def _suggest(texts: CourseTexts) -> Suggestions:
    if (model := settings().embedding_model) != "none":
        try:
            return _suggest_with(texts, model)
        except ModelUnavailableError as error:
            log.warning("Suggesting from the wording alone, without the embedding model", reason=str(error))
    return _suggest_with(texts, None)


# Most changes that queue the job, such as a class moving through a quiz, change nothing that it reads.
@cached(LRUCache(maxsize=32))
def _suggest_with(texts: CourseTexts, model: str | None) -> Suggestions:
    return suggest(texts, Encoder(model, wait_seconds=_DOWNLOAD_WAIT_SECONDS) if model else None)


def _without_stored(db: Connection, course: Course, suggestions: Suggestions) -> Suggestions:
    """Keep what differs from the stored suggestions. Material that no longer fits is withdrawn."""
    names, concepts_of, material = (
        map_entries.load_values(db, course.id, Origin.SUGGESTION, subject)
        for subject in (Subject.CONCEPT_NAME, Subject.QUESTION_CONCEPTS, Subject.CONCEPT_URL)
    )
    pages = dict.fromkeys(material) | dict(suggestions.material)
    return Suggestions(
        {key: name for key, name in suggestions.names.items() if names.get(key) != name},
        {key: own for key, own in suggestions.concepts_of.items() if concepts_of.get(key, []) != sorted(own)},
        {key: url for key, url in pages.items() if material.get(key) != url},
    )
