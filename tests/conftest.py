"""Real servers for the tests: started once a run, and emptied before each test that uses them."""

import os
import shutil

import pytest
from hypothesis import settings as hypothesis_settings

from benchmarks.support import NO_DATA, data_path

hypothesis_settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
hypothesis_settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_dir():
    if not data_path().is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(NO_DATA)
    return data_path()


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    # Imported here, so that the methods' tests also run on a machine that has only torch.
    from tests.support.servers import running_servers

    with running_servers(tmp_path_factory.mktemp("home")) as started:
        yield started


@pytest.fixture
def service(servers):
    """An empty service whose web app, commands and jobs run in the test's own process."""
    from tests.support.service import Service

    servers.empty()
    return Service()


@pytest.fixture
def live(servers):
    """An empty service with gunicorn, Celery workers and beat as real processes."""
    from tests.support.live import running_service

    servers.empty()
    with running_service(servers) as started:
        yield started


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if not (
        chromium := shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    ):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Install Chromium to run the browser tests.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def lms(service, monkeypatch):
    """An LMS on loopback, for `service` to be launched from and to call."""
    from tests.support.lms import running_lms

    monkeypatch.setenv("no_proxy", "*")
    with running_lms(service) as started:
        yield started


@pytest.fixture
def moodle():
    """A running Moodle with the plugin. Without one the test is skipped, in CI too."""
    from tests.support.moodle import MoodleSite

    return MoodleSite()


@pytest.fixture
def canvas(monkeypatch):
    """A stand-in for Canvas's API, on loopback."""
    from tests.support.canvas import running_canvas

    monkeypatch.setenv("no_proxy", "*")
    with running_canvas() as started:
        yield started


@pytest.fixture
def canvas_site(service, canvas):
    from tests.support.canvas_site import ConnectedCanvas

    return ConnectedCanvas(service, canvas)
