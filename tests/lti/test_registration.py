import httpx
import pytest

from services.core.errors import InputError
from services.lms.canvas.lti import CanvasLti
from tests.support.lms import CLAIM, ROSTER_SCOPE, running_lms

TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"


def invite(service, lms, kind="moodle", *options, source="lms"):
    service.add_source(source, kind)
    return service.run("lti", "invite", "--source", source, "--url", lms.url, *options)["url"]


def accept(service, invitation, lms, token="one-time"):
    query = {"openid_configuration": f"{lms.url}/openid-configuration", "registration_token": token}
    return service.http.get(invitation, params=query)


def test_an_invitation_registers_once_and_the_first_launch_pins_the_deployment(service, lms):
    invitation = invite(service, lms)
    assert "is registered" in accept(service, invitation, lms).text
    assert accept(service, invitation, lms).status_code == 401
    [sent], ours = lms.registrations, service.run("lti", "settings", "--source", "lms")
    assert (sent["initiate_login_uri"], sent["jwks_uri"]) == (ours["login_url"], ours["jwks_url"])
    assert (sent["redirect_uris"], sent["scope"]) == ([ours["launch_url"]], ROSTER_SCOPE)
    assert "email" not in sent[TOOL]["claims"]
    assert lms.launch().status_code == 303
    assert lms.launch(claims={f"{CLAIM}deployment_id": "2"}).status_code == 401
    assert service.run("lti", "list")[0]["deployment_id"] == "1"


def test_canvas_is_asked_for_its_ids_and_a_place_in_the_course_menu(service, lms):
    accept(service, invite(service, lms, "canvas"), lms)
    tool = lms.registrations[0][TOOL]
    assert tool["custom_parameters"]["canvas_user_id"] == "$Canvas.user.id"
    assert tool["messages"][0]["placements"] == ["course_navigation"]


def test_a_deployment_that_the_registration_names_is_kept(service, lms):
    lms.mishaps = [None, {"client_id": "tool", TOOL: {"deployment_id": "9"}}]
    accept(service, invite(service, lms), lms)
    assert "is not registered" in lms.launch().text


def test_a_wrong_or_expired_invitation_calls_nobody(service, lms):
    assert accept(service, invite(service, lms, "moodle", "--hours", "0"), lms).status_code == 401
    assert accept(service, "/lti/register/guess", lms).status_code == 401
    assert lms.calls == []


def test_only_the_invited_site_is_called(service, lms):
    invitation = invite(service, lms)
    with running_lms(service) as other:
        assert "This invitation is for" in accept(service, invitation, other).text
        lms.mishaps = [("", 302, {"Location": f"{other.url}/openid-configuration"})]
        assert "HTTP 302" in accept(service, invitation, lms).text
        lms.mishaps = [{"issuer": lms.url, "registration_endpoint": f"{other.url}/registrations"}]
        assert "This invitation is for" in accept(service, invitation, lms).text
        assert other.calls == []


def test_canvas_may_describe_itself_at_its_issuer_and_register_under_its_other_name(
    service, lms, monkeypatch
):
    with running_lms(service) as issuer, running_lms(service) as other_name:
        shared = [f"{issuer.url}/another-page"]
        monkeypatch.setattr(CanvasLti, "shared_configuration_urls", shared)
        assert "--also" in accept(service, invite(service, lms, "canvas", source="early"), issuer).text
        shared.append(f"{issuer.url}/openid-configuration")
        described = httpx.get(f"{other_name.url}/openid-configuration").json() | {"issuer": issuer.url}
        issuer.mishaps = [described, described]
        assert "--also" in accept(service, invite(service, lms, "canvas", source="first"), issuer).text
        invitation = invite(service, lms, "canvas", "--also", other_name.url)
        assert "is registered" in accept(service, invitation, issuer).text
        assert "This invitation is for" in accept(service, invite(service, lms, source="moodle"), issuer).text
        assert (len(issuer.calls), len(other_name.registrations)) == (2, 1)


def test_a_failure_does_not_use_the_invitation_up(service, lms):
    invitation = invite(service, lms)
    assert "not in the browser" in service.http.get(invitation).text
    assert "HTTP 401" in accept(service, invitation, lms, token="stale").text
    lms.mishaps = ["<html>Log in</html>"]
    assert "JSON object" in accept(service, invitation, lms).text
    assert accept(service, invitation, lms).status_code == 200


def test_a_registration_cannot_take_over_another_sources_client(service, lms):
    lms.register(source="north")
    assert "another source" in accept(service, invite(service, lms, source="south"), lms).text
    with pytest.raises(InputError, match="another source"):
        lms.register(source="east")
    assert [platform["source"] for platform in service.run("lti", "list")] == ["north"]


def test_moodle_needs_only_its_address_and_ids(service):
    service.add_source()
    ids = "--client-id", "tool", "--deployment-id", "1"
    added = service.run("lti", "add", "--source", "lms", "--url", "https://uni.test/moodle/", *ids)
    assert added["issuer"] == "https://uni.test/moodle"
    assert added["jwks_url"] == "https://uni.test/moodle/mod/lti/certs.php"
    assert service.run("lti", "list")[0]["origins"] == ["https://uni.test"]


@pytest.mark.parametrize(
    ("kind", "url", "reason"),
    [
        ("openedx", "https://uni.test", "Give --token-url"),
        ("moodle", "uni.test", "not an http"),
        ("moodle", "https://uni.test; script-src *", "not an http"),
        ("moodle", "https://*.uni.test", "not an http"),
        ("moodle", "https://uni.test:99999", "not an http"),
        ("moodle", "https://admin:secret@uni.test", "password"),
        ("moodle", "https://uni.test/webservice/rest/server.php", "own address"),
        ("canvas", "https://uni.test/api/v1", "own address"),
        ("moodle", "https://uni.test/course/view.php?id=2", "own address"),
    ],
)
def test_a_wrong_registration_names_the_cause(service, kind, url, reason):
    service.add_source("lms", kind)
    with pytest.raises(InputError, match=reason):
        service.run(
            "lti", "add", "--source", "lms", "--url", url, "--client-id", "tool", "--deployment-id", "1"
        )
