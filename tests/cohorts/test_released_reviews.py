"""After an upgrade, the reviews that the first release stored are neither redone nor announced again."""

from datetime import UTC, datetime, timedelta

from services.core.weekly import Findings
from services.flows import course_settings
from services.flows.cohorts import weekly_results
from services.flows.outbound import digests
from services.flows.transaction import transaction
from tests.upkeep.test_upgrades import REVIEWED, no_tables, released, upgraded  # noqa: F401


def test_every_sentence_is_recognised(service, upgraded):  # noqa: F811
    for table in ("risks", "review_groups"):
        assert service.sql(f"SELECT 1 FROM {table} LIMIT 1")
        assert not service.sql(f"SELECT 1 FROM {table} t WHERE t::text LIKE '%written%'")


def test_reviewing_a_day_again_keeps_its_rows_and_follow_ups(service, upgraded):  # noqa: F811
    def stored():
        return [
            service.sql(f"SELECT t::text FROM {table} t ORDER BY 1") for table in ("risks", "review_groups")
        ]

    before = stored()
    [(day,)] = service.sql(
        "SELECT min(as_of) FROM reviews JOIN risks ON id = review_id AND follow_up = 'kept'"
    )
    service.run("refresh", "--source", "lms", "--course", REVIEWED, "--as-of", day)
    assert stored() == before


def test_the_plans_that_were_last_announced_are_no_news_next_week(service, upgraded):  # noqa: F811
    progress = "SELECT course_id, groups_fingerprint FROM digests ORDER BY 1"
    before = service.sql(progress), service.sql("SELECT count(*) FROM deliveries")
    announced = service.sql("""
        SELECT sources.name, key FROM digests JOIN courses c ON c.id = course_id
        JOIN sources ON sources.id = source_id WHERE groups_fingerprint IS NOT NULL
    """)
    assert announced
    service.sql("DELETE FROM risks WHERE added_on IS NOT NULL")  # who came after the announcement
    for source, key in announced:
        course = course_settings.get_course(source, key)
        with transaction() as db:
            review = weekly_results.latest_review(db, course)
            findings = Findings(review.basis, review.risks, review.groups)
            digests.queue_weekly_digest(db, course, review.as_of + timedelta(7), findings, datetime.now(UTC))
    assert (service.sql(progress), service.sql("SELECT count(*) FROM deliveries")) == before
