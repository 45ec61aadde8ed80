"""Questions' figures against Moodle's own quiz statistics report, as recorded from Moodle 4.3."""

import pytest

from tests.support.moodle_statistics import load_recording


def test_share_right_and_discrimination_are_moodles_facility_and_discrimination_indices(service):
    recording, source = load_recording(), service.add_source()
    for batch in recording["batches"]:
        bearer = {"Authorization": f"Bearer {source['secret']}"}
        service.http.post(f"{source['url']}/moodle", json=batch, headers=bearer).raise_for_status()
    service.settle()
    ours = {item["name"]: item for item in service.items("questions", course=recording["course"])}
    assert len(recording["report"]) == 9
    for name, moodles in recording["report"].items():
        discrimination = ours[name]["discrimination"]
        figures = {
            "attempts": ours[name]["answers"],
            "facility": 100 * ours[name]["share_right"],
            "discrimination": None if discrimination is None else 100 * discrimination,
        }
        assert figures == pytest.approx(moodles, abs=0.0051), name
