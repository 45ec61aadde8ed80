"""What the first release imported is listed by kind and assessment, and can be undone."""

from tests.support.inbound import stored
from tests.upkeep.test_upgrades import discard_waiting_work, no_tables, released, upgraded  # noqa: F401


def test_the_releases_imports_survive_being_derived_again_and_can_be_undone(service, upgraded):  # noqa: F811
    discard_waiting_work(service)
    described = "SELECT course_id, key, name, due_at, due_stated_at FROM assessments ORDER BY id"
    before = stored(service), service.sql(described)
    dated = service.sql("""
        SELECT key, starts_on, ends_on FROM courses JOIN sources ON sources.id = source_id
        WHERE sources.name = 'lms' AND starts_on IS NOT NULL AND timezone <> 'Asia/Tokyo'
    """)
    assert dated
    for key, start, end in dated:
        moving = service.import_rows(
            "course", [{"start": start, "end": end, "timezone": "Asia/Tokyo"}], course=key
        )
        service.run("imports", "undo", moving["id"], "--source", "lms", "--course", key)
    assert (stored(service), service.sql(described)) == before

    listed = service.run("imports", "list", "--source", "lms", "--course", "2")["items"]
    assert {each["imported_at"] for each in listed} == {None}
    assert service.sql("SELECT rows, assessment FROM imports WHERE kind = 'moodle-grades'") == [(2, "1")]
    from_events = service.sql("SELECT count(*) FROM answers WHERE event_id IS NOT NULL")
    for source, key, import_id in service.sql("""
        SELECT s.name, c.key, i.id FROM imports i JOIN courses c ON c.id = course_id
        JOIN sources s ON s.id = source_id ORDER BY i.id
    """):
        service.run("imports", "undo", import_id, "--source", source, "--course", key)
    for table in ("answers", "activity", "scores"):
        assert service.sql(f"SELECT count(*) FROM {table} WHERE event_id IS NULL") == [(0,)]
    assert service.sql("SELECT count(*) FROM answers") == from_events
    assert service.sql("SELECT count(*) FROM question_concepts") == [(0,)]
    assert service.sql("SELECT count(*) FROM enrolments WHERE result IS NOT NULL") == [(0,)]
    assert service.http.get(upgraded["links"]["launched_teacher"]).status_code == 200
    service.settle()
