"""What an operator is told when the LMS refuses a token for the roster."""

import pytest

from services.core.errors import RecourseError


@pytest.mark.parametrize("kind", ["moodle", "canvas"])
def test_the_doctor_names_moodles_blocked_hosts_when_the_token_request_gets_a_404(service, lms, kind):
    lms.register(kind)
    assert lms.launch().status_code == 303
    service.sql("UPDATE lti_platforms SET token_url = :url RETURNING id", url=f"{lms.url}/no-such-page")
    with pytest.raises(RecourseError, match="HTTP 404"):
        service.run("lti", "roster", "--source", "lms", "--course", "2")
    problem = service.run("doctor")["sources"][0]["courses"][0]["problems"][-1]
    assert "HTTP 404" in problem
    assert ("blocked hosts list" in problem and "allowed ports list" in problem) == (kind == "moodle")
