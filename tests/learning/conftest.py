import pytest

from tests.support.learning import Classroom


@pytest.fixture
def room(service, monkeypatch):
    monkeypatch.setattr("services.flows.waiting.WAIT_SECONDS", 0)  # no worker is running
    return Classroom(service)
