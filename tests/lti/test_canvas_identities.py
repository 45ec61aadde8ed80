"""Canvas's deployments, and its users from other shards."""

import pytest

from services.core.errors import InputError, NotFoundError
from tests.lti.test_launch import canvas_ids
from tests.lti.test_registration import TOOL, accept, invite
from tests.support.inbound import SHARD, deliver, envelope
from tests.support.lms import CLAIM, LEARNER

FOREIGN = str(SHARD + 10**13 + 41)


def aliases(service):
    return dict(service.sql("SELECT alias, key FROM aliases JOIN people ON people.id = person_id"))


def test_every_installation_of_an_invited_key_can_launch(service, lms):
    lms.mishaps = [None, {"client_id": "tool", TOOL: {"deployment_id": "9:made-at-registration"}}]
    accept(service, invite(service, lms, "canvas"), lms)
    for deployment in ("10:in-the-account", "11:in-a-sub-account", "9:made-at-registration"):
        claims = canvas_ids("41") | {f"{CLAIM}deployment_id": deployment}
        assert lms.launch(claims=claims).status_code == 303


def test_a_key_that_was_added_by_hand_keeps_to_its_deployment(service, lms):
    lms.register("canvas")
    assert lms.launch(claims=canvas_ids("41") | {f"{CLAIM}deployment_id": "2"}).status_code == 401


def test_a_pinned_key_can_be_opened_to_every_installation(service, lms):
    lms.register("canvas")
    [platform] = service.run("lti", "list")
    service.run("lti", "unpin", platform["id"])
    for deployment in ("2", "3", platform["deployment_id"]):
        assert lms.launch(claims=canvas_ids("41") | {f"{CLAIM}deployment_id": deployment}).status_code == 303


def test_only_a_canvas_key_can_be_unpinned(service, lms):
    lms.register("moodle")
    [platform] = service.run("lti", "list")
    with pytest.raises(InputError, match="one at a time"):
        service.run("lti", "unpin", platform["id"])
    with pytest.raises(NotFoundError, match="no platform"):
        service.run("lti", "unpin", platform["id"] + 1)


def test_a_user_from_another_shard_is_not_the_local_user_with_that_number(service, lms):
    lms.register("canvas")
    lms.launch(user="local", claims=canvas_ids("41"))
    assert lms.launch(user="visitor", roles=(LEARNER,), claims=canvas_ids(FOREIGN)).status_code == 303
    assert (aliases(service)["lti:local"], aliases(service)["lti:visitor"]) == ("41", FOREIGN)


def test_a_user_who_was_stored_under_the_short_id_is_moved_at_their_next_launch(service, lms):
    lms.register("canvas")
    lms.launch(user="visitor", claims=canvas_ids("41", "uuid-visitor"))
    lms.launch(user="visitor", claims=canvas_ids(FOREIGN, "uuid-visitor"))
    assert aliases(service) == {"lti:visitor": FOREIGN, "uuid-visitor": FOREIGN}
    lms.launch(user="local", claims=canvas_ids("41"))
    assert aliases(service)["lti:local"] == "41"


def test_the_caliper_format_keeps_the_long_id_too(service):
    def visit(user):
        return {
            "id": f"urn:uuid:{user}",
            "type": "NavigationEvent",
            "action": "NavigatedTo",
            "eventTime": "2026-03-02T09:00:00Z",
            "actor": {"id": f"urn:instructure:canvas:user:{user}", "type": "Person"},
            "object": {"id": f"urn:instructure:canvas:wikiPage:{SHARD + 5}", "type": "Page"},
            "group": {"id": f"urn:instructure:canvas:course:{SHARD + 2}", "type": "CourseOffering"},
        }

    deliver(service, service.add_source(kind="canvas"), envelope(visit(SHARD + 41), visit(FOREIGN)))
    assert sorted(service.sql("SELECT key FROM people")) == [("41",), (FOREIGN,)]
