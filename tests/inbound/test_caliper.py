"""Caliper's entities as objects or bare IRIs."""

import pytest

from tests.support.inbound import counts, deliver, envelope, graded, history, interpret, stored

ITEM = {"id": "item-1", "type": "AssessmentItem", "isPartOf": "quiz-1"}


@pytest.fixture
def source(service):
    return service.add_source(kind="caliper")


def test_iris_are_looked_up_in_their_envelope(service, source):
    event = graded(0, 0, "item-1")
    thinned = event | {"object": event["object"]["id"], "generated": event["generated"]["id"]}
    version = "http://purl.imsglobal.org/ctx/caliper/v1p2"
    deliver(service, source, envelope(thinned, event["object"], event["generated"], ITEM, version=version))
    deliver(service, source, envelope(graded(0, 0, ITEM)))
    assert history(service, "ann") == [("item-1", ("quiz:quiz-1",), False)]
    assert counts(service, "rejected_events") == (0,)


def test_a_grade_for_a_bare_iri_is_an_answer_only_if_the_question_map_names_it(service, source):
    deliver(service, source, envelope(graded(0, 0, "item-1"), graded(1, 0, "exam")))
    assert (history(service, "ann"), len(stored(service)["scores"])) == ([], 2)
    service.import_rows("questions", [{"question": "item-1", "concept": "keys"}])
    assert history(service, "ann") == [("item-1", ("keys",), False)]
    assert counts(service, "answers", "unmapped_answers") == (1, 0)


@pytest.mark.parametrize("score", [{}, {"scoreGiven": 0}, {"scoreGiven": 0, "maxScore": 0}, "score-iri"])
def test_a_grade_with_no_usable_score_is_not_a_wrong_answer(service, source, score):
    deliver(service, source, envelope(graded(0, 0, ITEM) | {"generated": score}))
    assert counts(service, "answers", "rejected_events") == (0, 0)


def test_a_grade_whose_learner_is_unknown_is_kept_with_the_reason(service, source):
    deliver(service, source, envelope(graded(0, 0, ITEM) | {"object": "attempt-elsewhere"}))
    assert "assignee" in service.run("doctor")["sources"][0]["rejected_events"][0]["reason"]


def test_open_edx_batches_are_arrays_of_envelopes_with_new_ids_on_each_resend(service, source):
    event = graded(0, 1, ITEM) | {"extensions": {"transformerVersion": "event-routing-backends@10"}}
    batch = [envelope(event | {"id": f"urn:uuid:{number}"}) for number in range(2)]
    assert service.http.post(source["url"], json=batch, auth=("lms", source["secret"])).status_code == 200
    interpret()
    assert counts(service, "events", "answers") == (1, 1)
