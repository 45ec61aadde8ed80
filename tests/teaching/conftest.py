import pytest

from tests.support.course import STRUGGLE, answers, set_up
from tests.support.pages import teacher_page

ROSTER = [{"student": 7, "name": "Ada"}, {"student": 8, "name": "Bo"}, {"student": 9, "name": "Cy"}]


@pytest.fixture
def today(service):
    """Ada is stuck on powers and multiplying, Bo is doing well, and Cy has answered nothing."""
    service.source = service.add_source()
    set_up(service)
    service.import_rows("roster", ROSTER)
    service.post(service.source, answers(7, STRUGGLE) + answers(8, [(10, True), (11, True), (12, True)]))
    service.settle()
    return teacher_page(service)
