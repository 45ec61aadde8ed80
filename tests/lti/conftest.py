import pytest

from tests.lti.plugin_site import connected_site


@pytest.fixture
def site(service):
    """A Moodle whose plugin has connected, and has sent nothing yet."""
    with connected_site(service) as connected:
        yield connected
