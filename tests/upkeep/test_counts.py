"""The counts of `recourse status` are kept as things change, and must equal those of the rows."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from services.core.errors import NotFoundError
from services.core.records import SourceKind, WorkKind
from services.core.uploads import AnswerRow, Upload
from services.flows.inbound.uploads import apply_upload
from services.flows.people import access
from services.flows.upkeep import operations, privacy
from services.local.moodle import answered
from services.store.inbound.counting import COUNTED_ANSWERS
from tests.support.inbound import at, interpret, voiding

NAMES = ("events", "rejected_events", "answers", "unmapped_answers")
numbers = count()


def assert_exact(service):
    [counted] = service.sql(f"""
        SELECT (SELECT count(*) FROM events), (SELECT count(rejection) FROM interpretations),
            count(*), count(*) FILTER (WHERE NOT mapped) FROM ({COUNTED_ANSWERS}) counted
    """)
    assert tuple(map(vars(operations.status()).get, NAMES)) == counted
    return counted


def changes(service, source):
    name = source["username"]

    def erase(student, _question):
        with suppress(NotFoundError):
            privacy.erase(name, [str(student)], even_if_unknown=False)

    def importing(kind, row):
        return lambda *given: service.import_rows(kind, [row(*given)], source=name)

    def posting(statement):
        return lambda *given: service.post(source, statement(*given)).raise_for_status()

    return {
        "answer": posting(lambda s, q: answered(2, s, q, False, at(q)) | {"id": f"{s}-{q}"}),
        "void": posting(lambda s, q: voiding(f"{s}-{q}")),
        "reject": posting(lambda s, q: answered(2, s, q, True, at(q)) | {"verb": {"id": "juggled"}}),
        "import": importing(
            "answers", lambda s, q: {"student": s, "question": q, "correct": 0, "time": at(q)}
        ),
        "map": importing("questions", lambda _, q: {"question": q, "concept": "a"}),
        "promote": importing("roster", lambda s, q: {"student": s, "role": ("teacher", "student")[q % 2]}),
        "merge": importing("roster", lambda s, _: {"student": f"main-{s}", "alias": 3}),
        "erase": erase,
        "queue again": lambda *_: service.sql(
            "INSERT INTO pending_events SELECT true, event_id, 0, true FROM interpretations"
            " ON CONFLICT DO NOTHING"
        ),
        "replay": lambda *_: service.run("replay", "--source", name),
        "interpret": lambda *_: interpret(),
        "replan": lambda *_: service.drain(WorkKind.REPLAN),
    }


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_counts_are_exact_after_every_kind_of_change(service, data):
    source = vars(access.add_source(f"s{next(numbers)}", SourceKind.MOODLE))
    service.post(source, [answered(2, s, q, True, at(q), attempt=2) for s in (1, 2, 3) for q in (1, 2)])
    possible = changes(service, source)
    for change in data.draw(st.permutations([*possible, "interpret", "interpret"])):
        student = data.draw(st.integers(1, 2 if change == "promote" else 3))
        possible[change](student, data.draw(st.integers(1, 3)))
        assert_exact(service)


def test_imports_and_events_for_one_student_at_once_lose_no_count(service):
    source = service.add_source()
    [(source_id,)] = service.sql("SELECT id FROM sources")

    def send(question):
        service.post(source, answered(2, 7, question, True, at(question)))
        interpret()

    def upload(question):
        apply_upload(source_id, "2", Upload(1, answers=[AnswerRow("7", at(question), str(question), True)]))

    send(0)
    with ThreadPoolExecutor(2) as pool:
        for question in range(1, 30, 2):
            for each in [pool.submit(send, question), pool.submit(upload, question + 1)]:
                each.result()
            assert assert_exact(service)[2] == question + 2
